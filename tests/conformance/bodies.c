/* C versions of the kernels in kernels.c, which the mock runs in their place. */
#include <cushim/mock.h>

#include <stdint.h>
#include <string.h>

#define BODY(name)                                                                                  \
    __attribute__((visibility("default"))) void name(const cushim_mock_launch *launch, void *data); \
    void name(const cushim_mock_launch *launch, __attribute__((unused)) void *data)

static void *pointer_argument(const cushim_mock_launch *launch, int index)
{
    void *pointer;
    memcpy(&pointer, launch->args[index], sizeof pointer);
    return pointer;
}

static uint32_t word_argument(const cushim_mock_launch *launch, int index)
{
    uint32_t word;
    memcpy(&word, launch->args[index], sizeof word);
    return word;
}

static uint32_t words_reached(const cushim_mock_launch *launch)
{
    uint32_t threads = launch->grid.x * launch->block.x, count = word_argument(launch, 2);
    return threads < count ? threads : count;
}

BODY(fill)
{
    uint32_t *words = pointer_argument(launch, 0);
    for (uint32_t i = 0; i < words_reached(launch); i++)
        words[i] = word_argument(launch, 1);
}

BODY(increase)
{
    uint32_t *words = pointer_argument(launch, 0);
    for (uint32_t i = 0; i < words_reached(launch); i++)
        words[i] += word_argument(launch, 1);
}

BODY(geometry)
{
    unsigned sizes[] = {launch->grid.x,  launch->grid.y,  launch->grid.z,      launch->block.x,
                        launch->block.y, launch->block.z, launch->shared_bytes};
    uint8_t *out = pointer_argument(launch, 0);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        out[i] = (uint8_t)sizes[i];
}

BODY(mixed)
{
    uint8_t *out = pointer_argument(launch, 1);
    memcpy(out, launch->args[0], 1);
    memcpy(out + 1, (const uint8_t *)launch->args[3] + 23, 1);
    memcpy(out + 2, launch->args[2], 2);
    memcpy(out + 4, launch->args[4], 4);
}
