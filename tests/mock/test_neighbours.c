/* Answers that depend on what else lies in the driver's blocks, which a recording cannot hold steady. */
#include "support.h"

#define GRANULE (2 * MIB)

static CUdeviceptr reserve(size_t size, CUdeviceptr hint)
{
    CUdeviceptr address;
    OK(cuMemAddressReserve(&address, size, 0, hint, 0));
    return address;
}

static CUresult map_new(CUdeviceptr address, size_t size)
{
    CUmemGenericAllocationHandle handle;
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    OK(cuMemCreate(&handle, size, &properties, 0));
    CUresult result = cuMemMap(address, size, 0, handle, 0);
    OK(cuMemRelease(handle));
    return result;
}

static unsigned flags_of_new(void **memory, size_t size, unsigned flags)
{
    OK(cuMemHostAlloc(memory, size, flags));
    OK(cuMemHostGetFlags(&flags, *memory));
    return flags & ~(unsigned)CU_MEMHOSTALLOC_DEVICEMAP;
}

static void a_mapping_may_overhang_its_reservation_but_not_its_arena(void **state)
{
    (void)state;
    CUdeviceptr address = reserve(GRANULE, 0);
    assert_int_equal(map_new(address, 64 * MIB), CUDA_ERROR_INVALID_VALUE);
    OK(map_new(address, 2 * GRANULE));
    assert_int_not_equal(reserve(GRANULE, address + GRANULE), address + GRANULE);
    OK(cuMemUnmap(address, 2 * GRANULE));
    OK(cuMemAddressFree(address, GRANULE));
}

static void a_reservation_can_follow_another_and_outlive_it(void **state)
{
    (void)state;
    CUdeviceptr first = reserve(GRANULE, 0), second = reserve(GRANULE, first + GRANULE);
    assert_int_equal(second, first + GRANULE);
    OK(map_new(second, GRANULE));
    CUmemAccessDesc access = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE,
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuMemSetAccess(second, GRANULE, &access, 1));
    OK(cuMemAddressFree(first, GRANULE));
    OK(cuMemsetD8(second, 7, GRANULE));
    assert_int_equal(first_byte(second), 7);
}

static void a_reservation_too_large_to_round_is_refused(void **state)
{
    (void)state;
    CUdeviceptr address;
    assert_int_equal(cuMemAddressReserve(&address, SIZE_MAX - GRANULE + 1, 0, 0, 0), CUDA_ERROR_OUT_OF_MEMORY);
}

static void small_pinned_memory_has_the_flags_of_its_block_while_that_lasts(void **state)
{
    (void)state;
    void *first, *second, *large;
    assert_int_equal(flags_of_new(&first, 8, CU_MEMHOSTALLOC_PORTABLE), CU_MEMHOSTALLOC_PORTABLE);
    assert_int_equal(flags_of_new(&second, 8, 0), CU_MEMHOSTALLOC_PORTABLE);
    assert_int_equal(flags_of_new(&large, 4 * MIB, 0), 0);
    OK(cuMemFreeHost(first));
    OK(cuMemFreeHost(second));
    assert_int_equal(flags_of_new(&first, 8, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_A_GPU(a_mapping_may_overhang_its_reservation_but_not_its_arena),
        ON_A_GPU(a_reservation_can_follow_another_and_outlive_it),
        ON_A_GPU(a_reservation_too_large_to_round_is_refused),
        ON_A_GPU(small_pinned_memory_has_the_flags_of_its_block_while_that_lasts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
