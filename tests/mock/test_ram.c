/* The mock's memory is the machine's RAM, of which it must take little, and never the last. */
#include "support.h"

#include <cushim/cushim.h>
#include <sys/mman.h>

#include "support/process.h"

static size_t resident_pages(CUdeviceptr address, size_t size)
{
    size_t pages = size / (size_t)sysconf(_SC_PAGESIZE), resident = 0;
    unsigned char *present = calloc(pages, 1);
    assert_int_equal(mincore(BYTES(address), size, present), 0);
    for (size_t i = 0; i < pages; i++)
        resident += present[i] & 1;
    free(present);
    return resident;
}

static void an_untouched_shareable_buffer_takes_none(void **state)
{
    (void)state;
    if (getenv("MESON_EXE_WRAPPER"))
        skip(); /* an emulator does not give pages back */
    cushim_device *device;
    cushim_buffer *buffer;
    OK(cushim_device_open(0, &device));
    OK(cushim_buffer_create(device, CUSHIM_MEMORY_SHAREABLE, 256 * MIB, &buffer));
    assert_in_range(resident_pages(cushim_buffer_address(buffer), 256 * MIB), 0, 1);
    assert_int_equal(first_byte(cushim_buffer_address(buffer) + 100 * MIB), 0);
    OK(cushim_buffer_destroy(buffer));
    OK(cushim_device_close(device));
}

/* Runs with files of its own in place of the kernel's. */
static void fill_more_than_is_left(void)
{
    CUdeviceptr address;
    open_gpu(NULL);
    OK(cuMemAlloc(&address, 1024 * MIB));
    OK(cuMemsetD8(address, 1, MIB));
    OK(cuCtxSynchronize());
    CUresult result = cuMemsetD8(address, 1, 1024 * MIB);
    assert_int_equal(result ? result : cuCtxSynchronize(), CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_equal(resident_pages(address + 512 * MIB, 512 * MIB), 0);
}

static void assert_refused_under(const char *files)
{
    if (run_shell("unshare --map-root-user --mount mount -t tmpfs none /sys/fs/cgroup 2>/dev/null")->status != 0)
        skip();
    const struct outcome *outcome =
        run_shell("unshare --map-root-user --mount sh -c 'mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && "
                  "mkdir memory && %s && exec $MESON_EXE_WRAPPER \"$THIS_TEST\" fill' 2>&1",
                  files);
    assert_contains(outcome->output, "memory=");
    assert_int_equal(outcome->status, 0);
}

static void work_that_would_exhaust_the_machine_fails_first(void **state)
{
    (void)state;
    assert_refused_under("printf \"MemTotal: 1000000 kB\\nMemAvailable: 400000 kB\\n\" > meminfo && "
                         "mount --bind meminfo /proc/meminfo");
}

static void so_does_work_that_would_exhaust_a_cgroup_of_either_version(void **state)
{
    (void)state;
    assert_refused_under("echo 400000000 > memory.max && echo 400000000 > memory/memory.limit_in_bytes");
}

int main(int count, char **arguments)
{
    if (count > 1) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        fill_more_than_is_left();
        return 0;
    }
    char *this_test = realpath(arguments[0], NULL);
    setenv("THIS_TEST", this_test, 1);
    free(this_test);
    const struct CMUnitTest tests[] = {
        ON_A_GPU(an_untouched_shareable_buffer_takes_none),
        cmocka_unit_test(work_that_would_exhaust_the_machine_fails_first),
        cmocka_unit_test(so_does_work_that_would_exhaust_a_cgroup_of_either_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
