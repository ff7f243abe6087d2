/* The doctor's kernel, for the mock. */
#include <cushim/mock.h>

void add_index(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    uint32_t *words = *(uint32_t **)launch->args[0];
    for (uint32_t i = 0; i < launch->grid.x * launch->block.x; i++)
        words[i] += i;
}
