/* The scenarios that are mostly libc's work, and so have no place in the sweeps over the driver's calls. */
#include <sys/socket.h>
#include <unistd.h>

#include "api/ipc/objects.h"
#include "api/kernels.h"
#include "api/sweep.h"
#include "faults.h"
#include "image/needs_zstd.h"

static cushim_status load_from_a_file(void *name)
{
    cushim_device *device = NULL;
    cushim_module *module = NULL;
    cushim_kernel *kernel = NULL;
    cushim_status status = cushim_device_open(0, &device);
    STEP(cushim_module_load_file(device, fixture_path(name), &module));
    if (status == CUSHIM_OK)
        assert_fails(cushim_module_kernel(module, "absent", &kernel), CUDA_ERROR_NOT_FOUND, "absent");
    STEP(cushim_module_kernel(module, "saxpy", &kernel));
    /* No fault may have cost the kernel its checks. */
    if (status == CUSHIM_OK)
        assert_refused(CUSHIM_LAUNCH(kernel, &((cushim_launch_config){.grid.x = 1, .block.x = 1})), "argument");
    CLEAN_UP(cushim_module_destroy(module));
    CLEAN_UP(cushim_device_close(device));
    return status;
}

DEFINE_TEST(loading_each_kind_of_image_survives_any_fault)
{
    sweep(load_from_a_file, "sm_90.cubin");
    sweep(load_from_a_file, "lz4.fatbin");
    /* Older drivers refuse this version of PTX. */
    if (rig.driver_version < 13000)
        return;
    sweep(load_from_a_file, "kernels.ptx");
}

DEFINE_TEST(loading_an_image_that_is_compressed_with_zstd_survives_any_fault)
{
    /* Drivers before 12.4 cannot read zstd. */
    needs_driver(12040);
    needs_zstd();
    sweep(load_from_a_file, "zstd.fatbin");
    if (rig.driver_version >= 13000)
        sweep(load_from_a_file, "ptx_only.fatbin");
}

static cushim_status load_a_decimal(void *unused)
{
    (void)unused;
    static const char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n"
                              ".visible .global .f32 half = 0.5;\n"
                              ".visible .entry one(.param .u32 a) { ret; }\n";
    cushim_device *device = NULL;
    cushim_module *module = NULL;
    cushim_kernel *kernel = NULL;
    cushim_status status = cushim_device_open(0, &device);
    STEP(cushim_module_load(device, ptx, sizeof ptx - 1, &module));
    STEP(cushim_module_kernel(module, "one", &kernel));
    if (status == CUSHIM_OK)
        assert_refused(CUSHIM_LAUNCH(kernel, &((cushim_launch_config){.grid.x = 1, .block.x = 1})), "argument");
    CLEAN_UP(cushim_module_destroy(module));
    CLEAN_UP(cushim_device_close(device));
    return status;
}

DEFINE_TEST(reading_a_decimal_in_ptx_survives_any_fault)
{
    sweep(load_a_decimal, NULL);
}

static cushim_status pass_a_handle(void *socket_type)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, *(int *)socket_type, 0, ends), 0);
    cushim_device *device = NULL;
    cushim_buffer *buffer = NULL;
    cushim_ipc_handle sent = {0}, received = {0};
    cushim_status status = cushim_device_open(0, &device);
    STEP(cushim_buffer_create(device, CUSHIM_MEMORY_SHAREABLE, 1, &buffer));
    STEP(cushim_buffer_export(buffer, &sent));
    STEP(cushim_ipc_send(ends[0], &sent, CUSHIM_FOREVER));
    STEP(cushim_ipc_receive(ends[1], &received, 60 * 1000));
    if (status == CUSHIM_OK)
        assert_true(received.has_fd && memcmp(received.bytes, sent.bytes, sizeof sent.bytes) == 0);
    cushim_ipc_close(&sent);
    cushim_ipc_close(&received);

    close(ends[0]);
    STEP(cushim_ipc_receive(ends[1], &received, 60 * 1000));
    assert_int_not_equal(status, CUSHIM_OK);
    status = status == CUSHIM_ERROR_PEER_GONE ? CUSHIM_OK : status;
    close(ends[1]);
    CLEAN_UP(cushim_buffer_destroy(buffer));
    CLEAN_UP(cushim_device_close(device));
    return status;
}

DEFINE_TEST(sending_and_receiving_survive_any_fault)
{
    sweep(pass_a_handle, &(int){SOCK_STREAM});
    sweep(pass_a_handle, &(int){SOCK_SEQPACKET});
}

static void export_an_event(int socket)
{
    cushim_ipc_handle handle = handle_of_event(shareable_event());
    handle_send(socket, &handle);
    await_hang_up(socket);
}

static cushim_status check_exporter(void *handle)
{
    return cushim_ipc_check(handle);
}

DEFINE_TEST(no_fault_makes_a_live_exporter_look_dead)
{
    struct peer exporter = peer_with_rig(export_an_event);
    cushim_ipc_handle handle = handle_receive(exporter.socket);
    sweep(check_exporter, &handle);
    peer_kill(exporter);
}

/* Not a sweep: while every look fails, leaving the copy open is right, since it may be another thread's by now. */
DEFINE_TEST(a_refused_descriptor_is_taken_back_despite_a_second_fault)
{
    int fd = cushim_mock_memory_fd(4096);
    size_t descriptors = open_descriptors();
    unsigned nth = 0;
    do {
        cushim_external *external;
        cushim_mock_fail("cuImportExternalMemory", 1, CUDA_ERROR_OUT_OF_MEMORY);
        plan_libc_fault(FAULT_ONCE, ++nth);
        assert_int_not_equal(cushim_external_import(rig.device, fd, 4096, 0, &external), CUSHIM_OK);
        assert_int_equal(open_descriptors(), descriptors);
    } while (take_libc_fault());
    plan_libc_fault(FAULT_ONCE, 0);
    close(fd);
}

static CUresult give_no_version(int *version)
{
    *version = 0;
    return CUDA_SUCCESS;
}

static cushim_status replace_the_lists(void *unused)
{
    (void)unused;
    cushim_status status = cushim_driver_use(cushim_mock_symbols());
    STEP(cushim_driver_override((cushim_symbol[]){CUSHIM_SYMBOL(cuDriverGetVersion, give_no_version), {0}}));
    assert_int_equal(cushim_driver_version(), status == CUSHIM_OK ? 0 : rig.driver_version);
    CLEAN_UP(cushim_driver_override(NULL));
    return status;
}

DEFINE_TEST(a_list_that_cannot_be_copied_leaves_the_driver_as_it_was)
{
    sweep(replace_the_lists, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(loading_each_kind_of_image_survives_any_fault),
        TEST(loading_an_image_that_is_compressed_with_zstd_survives_any_fault),
        TEST(reading_a_decimal_in_ptx_survives_any_fault),
        TEST(sending_and_receiving_survive_any_fault),
        TEST(no_fault_makes_a_live_exporter_look_dead),
        TEST(a_refused_descriptor_is_taken_back_despite_a_second_fault),
        TEST(a_list_that_cannot_be_copied_leaves_the_driver_as_it_was),
    };
    return RUN_WITH_PEERS(argc, argv, tests);
}
