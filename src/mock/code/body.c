/* The host functions that stand in for kernels. */
#include <stdio.h>

#include "mock/code/module.h"
#include "mock/memory/allocation.h"
#include "os/compiler.h"
#include "os/library.h"
#include "os/trap.h"

struct body {
    struct cushim_link by_name;
    void (*function)(const cushim_mock_launch *, void *);
    void *data;
    size_t launches;
    bool looked_up; /* the library has been asked for it, or need not be */
    char name[];
};

struct call {
    void (*function)(const cushim_mock_launch *, void *);
    void *data;
    cushim_mock_launch launch;
    struct cushim_trap *trap;
    bool returned;
    void *bad_address;
};

static struct cushim_index bodies; /* one for each name that was registered or launched, until the reset */
static size_t all_launches;
static char library_path[SETTINGS_MAX_PATH];
static void *body_library; /* never closed: its destructors could call the mock */

void cushim_mock_name_body_library(const char *path)
{
    snprintf(library_path, sizeof library_path, "%s", path);
}

bool cushim_mock_load_body_library(void)
{
    if (!library_path[0] || body_library)
        return true;
    int cancellation = cushim_mock_step_out(); /* a constructor in it may call the mock */
    struct cushim_attempt attempt = {0};
    bool loaded = cushim_library_open(library_path, CUSHIM_LIBRARY_BIND_NOW, &attempt);
    cushim_mock_step_in(cancellation);
    body_library = attempt.library;
    if (!loaded)
        snprintf(cushim_mock_state.config_error, sizeof cushim_mock_state.config_error,
                 "CUSHIM_MOCK: \"kernels\" %.218s", attempt.reason);
    return loaded;
}

static void free_body(struct cushim_link *link)
{
    free(CUSHIM_ITEM(link, struct body, by_name));
}

void cushim_mock_reset_bodies(void)
{
    cushim_index_clear(&bodies, free_body);
    all_launches = 0;
    body_library = NULL;
    library_path[0] = 0;
}

static struct body *find_body(const char *name)
{
    for (struct cushim_link *link = cushim_index_first(&bodies, cushim_hash_bytes(name, strlen(name))); link;
         link = cushim_index_next(link)) {
        struct body *body = CUSHIM_ITEM(link, struct body, by_name);
        if (strcmp(body->name, name) == 0)
            return body;
    }
    return NULL;
}

static struct body *body_named(const char *name)
{
    struct body *body = find_body(name);
    if (body || !(body = calloc(1, sizeof *body + strlen(name) + 1)))
        return body;
    memcpy(body->name, name, strlen(name) + 1);
    cushim_index_add(&bodies, &body->by_name, cushim_hash_bytes(name, strlen(name)));
    return body;
}

static void look_in_library(struct body *body)
{
    void *library = body_library;
    if (!library || body->looked_up)
        return;
    /* The linker's lock comes before the mock's in any constructor that calls the driver. */
    int cancellation = cushim_mock_step_out();
    cushim_library_code code = cushim_library_own_symbol(library, body->name);
    cushim_mock_step_in(cancellation);
    body->looked_up = true;
    if (!body->function)
        body->function = (void (*)(const cushim_mock_launch *, void *))code;
}

static struct body *body_of(const struct work *work)
{
    struct function *function = cushim_mock_find(KIND_FUNCTION, work->launch.function);
    if (function && !function->body)
        function->body = body_named(function->facts->name);
    return function ? function->body : NULL;
}

bool cushim_mock_has_body(const struct work *work)
{
    const struct body *body = body_of(work);
    return body && (body->function || (body_library && !body->looked_up));
}

static void call_body(void *pointer)
{
    const struct call *call = pointer;
    call->function(&call->launch, call->data);
}

static void call_in_trap(void *pointer)
{
    struct call *call = pointer;
    call->returned = cushim_trap_run(call->trap, call_body, call, &call->bad_address);
}

/* The buffers that the arguments point to are always checked, however much other memory there is. */
static const struct memory *find_overrun(const struct context *context, const struct work *work)
{
    for (size_t at = 0; at + sizeof(uintptr_t) <= work->payload_size; at += sizeof(uintptr_t)) {
        uintptr_t address;
        memcpy(&address, work->payload + at, sizeof address);
        const struct memory *memory = cushim_mock_resident_at(address);
        memory = memory ? memory : cushim_mock_resident_at(address - 1);
        if (memory && cushim_mock_was_overrun(memory))
            return memory;
    }
    return cushim_mock_find_overrun(context);
}

static CUresult run_body(const struct context *context, const struct body *body, const struct work *work)
{
    const struct launch *launch = &work->launch;
    void *args[cushim_mock_point_to_args(work, NULL) + 1];
    cushim_mock_point_to_args(work, args);
    struct call call = {.function = body->function,
                        .data = body->data,
                        .launch = {launch->grid, launch->block, launch->shared_bytes, args}};
    if (launch->counts_clusters) {
        const cushim_dim grid = launch->grid, cluster = launch->cluster;
        call.launch.grid = (cushim_dim){grid.x * cluster.x, grid.y * cluster.y, grid.z * cluster.z};
    }
    call.trap = cushim_trap_set();
    cushim_mock_call_back(call_in_trap, &call);
    cushim_trap_clear(call.trap);
    if (!call.returned)
        return cushim_mock_log(CUDA_ERROR_ILLEGAL_ADDRESS, "kernel %s may not touch address %p", body->name,
                               call.bad_address);
    const struct memory *memory = find_overrun(context, work);
    if (memory)
        return cushim_mock_log(CUDA_ERROR_ILLEGAL_ADDRESS,
                               "kernel %s wrote past the end of %zu bytes made by %s (call %llu)", body->name,
                               memory->size, memory->object.made_by, (unsigned long long)memory->object.call);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_run_kernel(const struct context *context, const struct work *work)
{
    struct body *body = body_of(work);
    if (!body)
        return cushim_mock_log(CUDA_ERROR_LAUNCH_FAILED, "a kernel ran after its module was unloaded");
    look_in_library(body);
    const struct launch *launch = &work->launch;
    body->launches++;
    all_launches++;
    cushim_mock_trace("kernel %s grid %u,%u,%u block %u,%u,%u shared %u%s", body->name, launch->grid.x, launch->grid.y,
                      launch->grid.z, launch->block.x, launch->block.y, launch->block.z, launch->shared_bytes,
                      body->function ? "" : " (no body)");
    return body->function ? run_body(context, body, work) : CUDA_SUCCESS;
}

void cushim_mock_kernel(const char *name, void (*function)(const cushim_mock_launch *, void *), void *data)
{
    cushim_mock_lock();
    struct body *body = name ? body_named(name) : NULL;
    if (body) {
        body->function = function;
        body->data = data;
        body->looked_up = true;
    }
    cushim_mock_unlock();
    if (!body)
        fprintf(stderr, "cushim_mock_kernel: %s\n", name ? "out of memory" : "the name is NULL");
}

size_t cushim_mock_launches(const char *name)
{
    cushim_mock_lock();
    const struct body *body = name ? find_body(name) : NULL;
    size_t total = body ? body->launches : name ? 0 : all_launches;
    cushim_mock_unlock();
    return total;
}
