/* Modules, their kernels, and the host functions that stand in for those. */
#pragma once

#include "base/names.h"
#include "mock/queue/work.h"
#include "os/compiler.h"
#include "ptx/read.h"

enum {
    MAX_BLOCK_THREADS = 1024,
    DEFAULT_SHARED_BYTES = 48 * 1024,
    MAX_SHARED_BYTES = 227 * 1024,
    PORTABLE_CLUSTER = 8,
    LARGEST_CLUSTER = 16,
    LAST_LAUNCH_ATTRIBUTE = 16
};

struct module {
    struct object object;
    cushim_code_facts facts;
    CUlibrary library;     /* that it is this context's copy of, or NULL */
    struct list functions; /* these two are in the order of the facts */
    struct list globals;
    struct cushim_names function_names, global_names;
    int constant_bytes;
    bool is_incomplete; /* a kernel uses a symbol that it does not define */
};

struct function {
    struct object object;
    struct module *module;
    const cushim_code_kernel *facts;
    CUfunc_cache cache_config;
    struct body *body; /* found at its first launch */
    int attributes[CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1];
};

struct jit_options {
    unsigned count;
    CUjit_option *options;
    void **values;
};

/* Reads an image (with a terminator after it, if it is text) as the driver would, and writes the logs that the options
 * ask for. */
CUresult cushim_mock_compile(const void *image, size_t size, struct jit_options jit, cushim_code_facts *facts);
/* An image that came with no size: its bytes, and the size that they claim. */
const void *cushim_mock_unwrap_image(const void *image, size_t *size);
/* The file's bytes and a terminator, for free(). */
CUresult cushim_mock_read_file(const char *path, char **bytes, size_t *size);
CUresult cushim_mock_load_module(struct context *context, const void *image, size_t size, struct jit_options jit,
                                 struct module **module);

bool cushim_mock_name_kernels(struct cushim_names *names, const cushim_code_facts *facts);

struct function *cushim_mock_new_function(struct module *module, const cushim_code_kernel *facts);
CUresult cushim_mock_function(CUfunction handle, struct function **function);
/* The same, where a library's kernel may stand for its function in the context. */
CUresult cushim_mock_function_in(struct context *context, CUfunction handle, struct function **function);
CUresult cushim_mock_describe_param(const cushim_code_kernel *facts, size_t index, size_t *offset, size_t *size);

/* SIZE_MAX where it would overflow. */
static inline size_t volume(cushim_dim dim)
{
    size_t product;
    return CUSHIM_MULTIPLY_OVERFLOWS((size_t)dim.x * dim.y, dim.z, &product) ? SIZE_MAX : product;
}

int cushim_mock_most_threads(const cushim_code_kernel *facts, int registers);
int cushim_mock_blocks_per_processor(const struct function *function, size_t threads, size_t dynamic_shared);
/* For a launch whose cluster is settled. */
size_t cushim_mock_resident_clusters(const struct function *function, const struct launch *launch);
/* The cluster and cooperative attributes are those that matter here. */
CUresult cushim_mock_read_launch_config(const CUlaunchConfig *config, CUfunction function, struct launch *launch);
/* Gives the launch the cluster that its kernel requires, if any, and checks it. */
CUresult cushim_mock_settle_cluster(const struct function *function, struct launch *launch);
/* Checks a launch against every limit, and takes a copy of its arguments. */
CUresult cushim_mock_plan_launch(struct context *context, struct launch launch, void **params, void **extra,
                                 struct work **work);
/* Counts a launch's arguments, and unless args is NULL points it to each in the payload. */
size_t cushim_mock_point_to_args(const struct work *work, void **args);

bool cushim_mock_has_body(const struct work *work);
CUresult cushim_mock_run_kernel(const struct context *context, const struct work *work);
void cushim_mock_name_body_library(const char *path);
/* Drops the lock meanwhile. A failure becomes the configuration's error. */
bool cushim_mock_load_body_library(void);
void cushim_mock_reset_bodies(void);
