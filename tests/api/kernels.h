/* The kernels of these tests: PTX that every driver from 11.0 on reads. */
#pragma once

#include "api/fixture.h"

/*
 * add(unsigned *data, unsigned count, unsigned amount)   one element a thread
 * nothing()
 * mixed(char, short, struct triple, double, double *sum) adds them all up
 * shared_edge(unsigned *out, unsigned bytes)             has STATIC_SHARED; passes bytes through its last dynamic word
 * bounded()                                              takes at most 128 threads
 * count()                                                adds 1 to the variable `counter`, which starts at 7
 */
extern const char kernels_ptx[];

enum {
    STATIC_SHARED = 1024
};

struct triple {
    double a, b, c;
};

cushim_module *load_kernels(cushim_device *device);
/* Of one kernel, k(), with these directives. */
cushim_module *load_empty_kernel(cushim_device *device, const char *version, const char *directives);
cushim_kernel *find_kernel(cushim_module *module, const char *name);

/* On the rig's device, with every byte 0. */
cushim_buffer *zeroed_buffer(cushim_memory_kind kind, size_t size);

/* After the work of the rig's stream. */
unsigned read_word(const cushim_buffer *buffer, size_t index);

/* One block on the rig's stream. */
cushim_launch_config one_block(unsigned threads);

/* A file of tests/image/fixtures, or its bytes, which the caller frees. */
const char *fixture_path(const char *name);
char *read_fixture(const char *name, size_t *size);

/* Whether the driver has any memory at this address. */
bool is_mapped(cushim_address address);
