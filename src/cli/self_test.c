#include "cli/self_test.h"

#include <stdint.h>
#include <stdio.h>

#include "os/child.h"

const char *const check_names[CHECK_KINDS] = {"kernel", "prefetch", "ipc"};

enum {
    WORDS = 1 << 16,
    BLOCK = 256
};

/* words[i] += i. PTX old enough for driver 11.0. */
static const char add_index_ptx[] = ".version 7.0\n"
                                    ".target sm_35\n"
                                    ".address_size 64\n"
                                    ".visible .entry add_index(.param .u64 words)\n"
                                    "{\n"
                                    "    .reg .u32 %i, %block, %width, %word;\n"
                                    "    .reg .u64 %at;\n"
                                    "    mov.u32 %block, %ctaid.x;\n"
                                    "    mov.u32 %width, %ntid.x;\n"
                                    "    mov.u32 %i, %tid.x;\n"
                                    "    mad.lo.u32 %i, %block, %width, %i;\n"
                                    "    ld.param.u64 %at, [words];\n"
                                    "    mad.wide.u32 %at, %i, 4, %at;\n"
                                    "    ld.u32 %word, [%at];\n"
                                    "    add.u32 %word, %word, %i;\n"
                                    "    st.u32 [%at], %word;\n"
                                    "    ret;\n"
                                    "}\n";

static uint32_t words[WORDS];

/* Each step below is true if it worked, and otherwise has said why in the check. */
static bool worked(struct check *check, cushim_status status)
{
    if (status != CUSHIM_OK && check->outcome != CHECK_FAILED) {
        check->outcome = CHECK_FAILED;
        SET_TEXT(check->detail, "%s", cushim_error_message());
    }
    return status == CUSHIM_OK;
}

static bool write_multiples(struct check *check, cushim_buffer *buffer, uint32_t factor)
{
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = factor * i;
    return worked(check, cushim_buffer_write(buffer, 0, words, sizeof words, NULL));
}

static bool holds_multiples(struct check *check, const cushim_buffer *buffer, uint32_t factor, const char *after)
{
    if (!worked(check, cushim_buffer_read(buffer, 0, words, sizeof words, NULL)))
        return false;
    for (uint32_t i = 0; i < WORDS; i++)
        if (words[i] != factor * i) {
            check->outcome = CHECK_FAILED;
            SET_TEXT(check->detail, "wrong data after %s: word %u is %u, not %u", after, i, words[i], factor * i);
            return false;
        }
    return true;
}

static void check_kernel(struct check *check, cushim_device *device, cushim_buffer *buffer)
{
    cushim_module *module = NULL;
    cushim_kernel *kernel = NULL;
    cushim_launch_config config = {.grid.x = WORDS / BLOCK, .block.x = BLOCK};
    if (worked(check, cushim_module_load(device, add_index_ptx, sizeof add_index_ptx, &module)) &&
        worked(check, cushim_module_kernel(module, "add_index", &kernel)) &&
        worked(check, CUSHIM_LAUNCH(kernel, &config, buffer)))
        holds_multiples(check, buffer, 3, "the kernel");
    worked(check, cushim_module_destroy(module));
}

static void check_prefetch(struct check *check, cushim_buffer *buffer)
{
    cushim_location host = {CUSHIM_LOCATION_HOST, 0}, gpu = {CUSHIM_LOCATION_OWN_DEVICE, 0};
    if (worked(check, cushim_buffer_prefetch(buffer, 0, sizeof words, host, NULL)) &&
        worked(check, cushim_buffer_prefetch(buffer, 0, sizeof words, gpu, NULL)))
        holds_multiples(check, buffer, 2, "moving it to the host and back");
}

/* The doctor's timeout bounds these waits. */
static void check_ipc(struct check *check, cushim_buffer *buffer, int peer)
{
    cushim_ipc_handle handle = {0};
    if (worked(check, cushim_buffer_export(buffer, &handle)) &&
        worked(check, cushim_ipc_send(peer, &handle, CUSHIM_FOREVER))) {
        if (!cushim_child_receive(peer, check, sizeof *check)) {
            check->outcome = CHECK_FAILED;
            SET_TEXT(check->detail, "the importing process crashed");
        } else if (check->outcome != CHECK_FAILED) {
            holds_multiples(check, buffer, 5, "the other process wrote it");
        }
    }
    cushim_ipc_close(&handle);
}

static void import_and_answer(struct check *check, const cushim_ipc_handle *handle)
{
    cushim_ipc_info info;
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL;
    if (worked(check, cushim_ipc_describe(handle, &info)) &&
        worked(check, cushim_device_open_uuid(info.uuid, &device)) &&
        worked(check, cushim_buffer_import(device, handle, 0, &buffer)) &&
        holds_multiples(check, buffer, 2, "importing it"))
        write_multiples(check, buffer, 5);
    worked(check, cushim_buffer_destroy(buffer));
    worked(check, cushim_device_close(device));
}

static void serve_imports(int socket)
{
    for (cushim_ipc_handle handle; cushim_ipc_receive(socket, &handle, CUSHIM_FOREVER) == CUSHIM_OK;) {
        struct check check = {0};
        import_and_answer(&check, &handle);
        cushim_ipc_close(&handle);
        cushim_child_send(socket, &check, sizeof check);
    }
}

int start_ipc_peer(void)
{
    return cushim_child_start_server(serve_imports);
}

static void run_check(enum check_kind kind, cushim_device *device, int ipc_peer, struct check *check)
{
    cushim_buffer *buffer = NULL;
    cushim_memory_kind memory = kind == CHECK_PREFETCH ? CUSHIM_MEMORY_MANAGED : CUSHIM_MEMORY_DEVICE;
    if (worked(check, cushim_buffer_create(device, memory, sizeof words, &buffer)) &&
        write_multiples(check, buffer, 2)) {
        if (kind == CHECK_KERNEL)
            check_kernel(check, device, buffer);
        else if (kind == CHECK_PREFETCH)
            check_prefetch(check, buffer);
        else
            check_ipc(check, buffer, ipc_peer);
    }
    worked(check, cushim_buffer_destroy(buffer));
    if (check->outcome != CHECK_FAILED)
        check->outcome = CHECK_PASSED;
}

void run_checks(struct findings *findings, int ordinal, int ipc_peer)
{
    static const unsigned needs[CHECK_KINDS] = {0, CUSHIM_FEATURE_PREFETCH, CUSHIM_FEATURE_IPC};
    struct gpu *gpu = &findings->gpus[ordinal];
    cushim_device *device = NULL;
    SET_TEXT(findings->activity, "creating a context on GPU %d", ordinal);
    if (!worked(&gpu->checks[CHECK_KERNEL], cushim_device_open(ordinal, &device)))
        return;
    for (int kind = 0; kind < CHECK_KINDS; kind++) {
        struct check *check = &gpu->checks[kind];
        SET_TEXT(findings->activity, "running the %s test on GPU %d", check_names[kind], ordinal);
        if (needs[kind] & ~gpu->info.features) {
            check->outcome = CHECK_SKIPPED;
            SET_TEXT(check->detail, "this GPU lacks the feature");
        } else {
            run_check(kind, device, ipc_peer, check);
        }
    }
    worked(&gpu->checks[CHECK_KERNEL], cushim_device_close(device));
}
