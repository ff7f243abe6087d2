/* Reserving and freeing virtual addresses. */
#include "../../scene.h"

CASE(reserving_each_size)
{
    static const size_t sizes[] = {0, 1, PAGE, 64 * KIB, MIB, GRANULE, 3 * MIB, 1024 * MIB, TOO_MUCH};
    for (size_t i = 0; i < COUNT(sizes); i++)
        SEE(cuMemAddressReserve(OUT(CUdeviceptr), sizes[i], 0, 0, 0));
}

CASE(reservation_sizes)
{
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), PAGE, 0, 0, 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), 0, 0, 0, 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, 1));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 123, 0));
}

CASE(reserving_more_than_the_device_has)
{
    CUdeviceptr address = 0;
    size_t size = MIB * MIB;
    SEE(cuMemAddressReserve(&address, size, 0, 0, 0));
    SEE(cuMemMap(address + size - GRANULE, GRANULE, 0, new_physical(GRANULE), 0));
    SEE(cuMemUnmap(address + size - GRANULE, GRANULE));
    SEE(cuMemAddressFree(address, size));
}

CASE(reserving_with_an_alignment)
{
    static const size_t alignments[] = {1, 3, PAGE, GRANULE, 3 * GRANULE, 128 * MIB};
    for (size_t i = 0; i < COUNT(alignments); i++) {
        CUdeviceptr address;
        if (SEE(cuMemAddressReserve(&address, GRANULE, alignments[i], 0, 0)) == CUDA_SUCCESS)
            VALUE(address % alignments[i] + address % GRANULE);
    }
}

CASE(reservation_alignments)
{
    CUdeviceptr address;
    SEE(cuMemAddressReserve(&address, GRANULE, 64 * MIB, 0, 0));
    VALUE(address % (64 * MIB));
    SEE(cuMemAddressReserve(&address, GRANULE, 3 * MIB, 0, 0));
    SEE(cuMemAddressReserve(&address, GRANULE, 16, 0, 0));
}

CASE(reserving_with_bad_arguments)
{
    SEE(cuMemAddressReserve(NULL, GRANULE, 0, 0, 0));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, BAD_FLAGS));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 1, 0));
}

CASE(reserving_with_flags_or_a_page_aligned_address)
{
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, 0, 1));
    SEE(cuMemAddressReserve(OUT(CUdeviceptr), GRANULE, 0, reserve(GRANULE) + PAGE, 0));
}

CASE(reserving_at_a_taken_address)
{
    CUdeviceptr taken = reserve(GRANULE);
    SAME(CUdeviceptr, cuMemAddressReserve(&out, GRANULE, 0, taken, 0), taken);
}

CASE(reservation_at_a_taken_address)
{
    CUdeviceptr taken = reserve(GRANULE);
    SAME(CUdeviceptr, cuMemAddressReserve(&out, GRANULE, 0, taken, 0), taken);
    SEE(cuMemAddressFree(taken, GRANULE));
}

CASE(reserving_at_a_freed_address)
{
    CUdeviceptr address = reserve(64 * MIB);
    MUST(cuMemAddressFree(address, 64 * MIB));
    SAME(CUdeviceptr, cuMemAddressReserve(&out, 64 * MIB, 0, address, 0), address);
}

CASE(freeing_a_reservation_wrongly)
{
    CUdeviceptr address = reserve(2 * GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemAddressFree(address + GRANULE, GRANULE));
    SEE(cuMemAddressFree(address, 4 * GRANULE));
    SEE(cuMemAddressFree(address, 0));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
}

CASE(freeing_part_of_a_reservation)
{
    CUdeviceptr address = reserve(2 * GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemAddressFree(address + GRANULE, GRANULE));
    SEE(cuMemFree(address));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
    SEE(cuMemAddressFree(address, 2 * GRANULE));
}

CASE(freeing_what_was_never_reserved)
{
    SEE(cuMemAddressFree(0, GRANULE));
    SEE(cuMemAddressFree(0, 0));
    SEE(cuMemAddressFree(device(GRANULE), GRANULE));
}

CASE(freeing_a_reservation_that_is_mapped)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemAddressFree(address, GRANULE));
}

CASE(tearing_down_in_the_wrong_order)
{
    CUdeviceptr address = mapped(GRANULE);
    SEE(cuMemAddressFree(address, GRANULE));
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemUnmap(address, GRANULE));
    SEE(cuMemAddressFree(address, GRANULE));
}
