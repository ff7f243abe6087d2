/* A libFuzzer target that decodes and runs PTX. Each buffer is an allocation of its own, so that ASan guards it. */
#include "ptx/engine/engine.h"
#include "ptx/machine/texture.h"
#include "ptx/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_REGIONS = 256,
    MAX_REGION_SIZE = 1 << 16,
    MAX_KERNELS = 2,
    BUFFER_SIZE = 16 * 1024,
    TURN_LIMIT = 60
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The module's variables come first, in the order of its facts. */
static struct {
    ptx_region regions[MAX_REGIONS];
    size_t count, first_of_heap;
    cushim_code_facts facts;
    uint64_t texels;
} world;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static uint64_t allocate(void *data, uint64_t size)
{
    (void)data;
    if (size > MAX_REGION_SIZE || world.count == MAX_REGIONS)
        return 0;
    void *start;
    require(posix_memalign(&start, 256, size) == 0);
    memset(start, 0, size);
    world.regions[world.count++] = (ptx_region){.start = (uintptr_t)start, .size = size, .writable = true};
    return (uintptr_t)start;
}

static void free_region(ptx_region *region)
{
    free((void *)region->start);
    free(region->written);
    *region = (ptx_region){0};
}

static bool release(void *data, uint64_t address)
{
    (void)data;
    for (size_t i = world.first_of_heap; address && i < world.count; i++) {
        if (world.regions[i].start == address) {
            free_region(&world.regions[i]);
            return true;
        }
    }
    return false;
}

static bool find(void *data, uint64_t address, ptx_region *region)
{
    (void)data;
    for (size_t i = 0; i < world.count; i++) {
        if (address - world.regions[i].start < world.regions[i].size) {
            *region = world.regions[i];
            return true;
        }
    }
    return false;
}

static void describe(void *data, uint64_t address, char *text, size_t size)
{
    (void)data;
    snprintf(text, size, "address %llx", (unsigned long long)address);
}

/* Any handle names a texture, and its bits choose what kind. */
static bool find_texture(void *data, uint64_t handle, bool is_surface, struct ptx_texture *texture)
{
    (void)data;
    uint32_t bits = (uint32_t)(handle * 0x9e3779b97f4a7c15u >> 32);
    uint8_t bytes = 1 << bits % 3, count = 1 << bits / 3 % 3, dimensions = 1 + bits / 9 % 3;
    bool is_float = bytes > 1 && bits & 1 << 8, is_cube = dimensions == 2 && bits & 1 << 9;
    bool is_layered = dimensions < 3 && bits & 1 << 10;
    ptx_edge edge = bits >> 11 & 3;
    *texture = (struct ptx_texture){
        .format = {is_float ? CHANNEL_FLOAT : bits >> 13 & 1, bytes, count, !is_float && bytes < 4 && bits & 1 << 14},
        .dimensions = dimensions,
        .is_layered = is_layered,
        .is_cube = is_cube,
        .sampler = {{edge, edge, edge},
                    is_cube || bits & 1 << 15,
                    bits & 1 << 16,
                    bits & 1 << 17,
                    .seamless = is_cube && bits & 1 << 18,
                    .max_level = 1},
        .level_count = is_surface ? 1 : 2};
    for (unsigned i = 0; i < texture->level_count; i++) {
        uint32_t side = 4 >> i, layers = (is_layered ? 2 : 1) * (is_cube ? 6 : 1);
        ptx_texture_level *level = &texture->levels[i];
        *level = (ptx_texture_level){
            0, side * bytes * count, {side, dimensions > 1 ? side : 1, dimensions > 2 ? side : layers}};
        level->start = world.texels + BUFFER_SIZE - level->pitch * level->size[1] * level->size[2];
    }
    return true;
}

static void print(void *data, bool is_error, const char *text, size_t length)
{
    (void)data, (void)is_error;
    /* The copy has ASan check the length. */
    char *copy = malloc(length + 1);
    volatile char *last = (char *)memcpy(copy, text, length) + length;
    *last = '\0';
    free(copy);
}

static bool keep_waiting(void *data, uint64_t round, uint64_t address)
{
    (void)data, (void)address;
    return round < 2;
}

static uint64_t locate(void *data, const char *name)
{
    (void)data;
    for (size_t i = 0; i < world.facts.global_count; i++) {
        if (strcmp(world.facts.globals[i].name, name) == 0)
            return world.regions[i].start;
    }
    return 0;
}

static bool load_variables(const ptx_program *program)
{
    const cushim_code_global *globals = world.facts.globals;
    for (size_t i = 0; i < world.facts.global_count; i++) {
        if (world.count == MAX_REGIONS / 2 || !allocate(NULL, globals[i].size))
            return false;
        if (globals[i].initial_size)
            memcpy((void *)world.regions[i].start, globals[i].initial, globals[i].initial_size);
    }
    for (size_t i = 0; i < world.facts.global_count; i++) {
        for (size_t j = 0; j < globals[i].reference_count; j++) {
            const cushim_code_reference *reference = &globals[i].references[j];
            uint64_t address = locate(NULL, reference->target);
            address = reference->addend + (address ? address : cushim_ptx_function_address(program, reference->target));
            memcpy((char *)world.regions[i].start + reference->offset, &address, sizeof address);
        }
    }
    return true;
}

/* Random words, of which the last 8 count as never written. */
static uint64_t make_input(void)
{
    uint32_t *words = (uint32_t *)allocate(NULL, BUFFER_SIZE);
    if (!words)
        abort();
    for (uint32_t i = 0; i < BUFFER_SIZE / sizeof *words; i++)
        words[i] = i * i * 2654435761u;
    unsigned char *written = world.regions[world.count - 1].written = calloc(BUFFER_SIZE / 8, 1);
    memset(written, 0xff, BUFFER_SIZE / 8 - 4);
    return (uintptr_t)words;
}

static bool is_small(const uint32_t shape[3], uint32_t most)
{
    return shape[0] && shape[0] <= most && shape[1] <= most && shape[2] <= most &&
           shape[0] * shape[1] * shape[2] <= most;
}

static void run(const ptx_kernel *kernel, const cushim_code_kernel *facts, const uint64_t buffers[2], size_t choices)
{
    static const ptx_host host = {NULL, find, describe, find_texture, allocate, release, print, keep_waiting};
    unsigned char *params = calloc(facts->param_bytes + !facts->param_bytes, 1);
    for (size_t i = 0; i < facts->param_count; i++) {
        if (facts->params[i].size == sizeof *buffers)
            memcpy(params + facts->params[i].offset, &buffers[i > 0], sizeof *buffers);
    }
    ptx_launch launch = {.grid = {2, 1, 1},
                         .block = {choices & 4 && choices & 8 ? 37 : 64, 1, 1},
                         .dynamic_shared_bytes = 1024,
                         .processors = 2,
                         .resident_blocks = 4,
                         .cooperative = choices & 16,
                         .strict = choices & 1,
                         .params = params,
                         .param_bytes = facts->param_bytes,
                         .turn_limit = TURN_LIMIT};
    if (is_small(facts->required_cluster, 4)) {
        memcpy(launch.grid, facts->required_cluster, sizeof launch.grid);
        memcpy(launch.cluster, facts->required_cluster, sizeof launch.cluster);
    }
    ptx_report report;
    cushim_ptx_run(kernel, &launch, &host, &report);
    require(report.verdict == PTX_FINE || (report.text[0] && memchr(report.text, '\0', sizeof report.text)));
    require(launch.strict || report.verdict < PTX_RACE);
    free(params);
}

static void run_kernels(ptx_program *program, size_t choices)
{
    uint64_t buffers[] = {make_input(), allocate(NULL, BUFFER_SIZE)};
    world.texels = make_input();
    world.first_of_heap = world.count;
    for (size_t i = 0; i < world.facts.kernel_count && i < MAX_KERNELS; i++) {
        ptx_report report;
        const cushim_code_kernel *facts = &world.facts.kernels[i];
        const ptx_kernel *kernel = cushim_ptx_prepare(program, facts->name, locate, NULL, choices & 2, &report);
        if (kernel)
            run(kernel, facts, buffers, choices);
        else
            require((report.verdict == PTX_CANNOT_RUN || report.verdict == PTX_NO_MEMORY) && report.text[0]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!cushim_ptx_read(data, size, &world.facts, &(cushim_code_error){0}))
        return 0;
    ptx_program *program = cushim_ptx_open((const char *)data, size);
    require(program);
    /* The size chooses how to launch, so that an input stays plain PTX. */
    if (load_variables(program))
        run_kernels(program, size);
    cushim_ptx_close(program);
    while (world.count)
        free_region(&world.regions[--world.count]);
    cushim_code_facts_free(&world.facts);
    return 0;
}
