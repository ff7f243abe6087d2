/* The handle's format. None of this needs a driver. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "format.h"
#include "own_handle.h"
#include "peer.h"
#include "support/process.h"

static cushim_ipc_info info;

static void assert_bad(cushim_ipc_handle handle, const char *words)
{
    static const cushim_ipc_info nothing;
    memset(&info, 0xff, sizeof info);
    assert_fails(cushim_ipc_describe(&handle, &info), CUSHIM_ERROR_BAD_HANDLE, words);
    assert_memory_equal(&info, &nothing, sizeof info);
    assert_fails(cushim_ipc_check(&handle), CUSHIM_ERROR_BAD_HANDLE, words);
}

/* These were exported on real GPUs. They must never be changed. */
static cushim_ipc_handle stored(const char *name)
{
    char path[4096];
    size_t size;
    assert_non_null(getenv("HANDLE_FIXTURES"));
    snprintf(path, sizeof path, "%s/%s.handle", getenv("HANDLE_FIXTURES"), name);
    unsigned char *bytes = read_whole_file(path, &size);
    cushim_ipc_handle handle = {0};
    assert_int_equal(size, sizeof handle.bytes);
    memcpy(handle.bytes, bytes, size);
    free(bytes);
    return handle;
}

static struct cushim_handle_fields read_stored(const char *name, cushim_ipc_kind kind, size_t range_size)
{
    cushim_ipc_handle handle = stored(name);
    assert_ok(cushim_ipc_describe(&handle, &info));
    assert_int_equal(info.kind, kind);
    assert_int_equal(info.size, range_size);
    assert_fails(cushim_ipc_check(&handle), CUSHIM_ERROR_BAD_HANDLE, "another host");

    struct cushim_handle_fields fields;
    unsigned char again[CUSHIM_HANDLE_SIZE];
    assert_ok(cushim_handle_decode("cushim_test", &handle, &fields));
    cushim_handle_encode(&fields, again);
    assert_memory_equal(again, handle.bytes, sizeof again);
    return fields;
}

DEFINE_TEST(stored_version_1_handles_are_read_and_written_as_ever)
{
    assert_int_equal(read_stored("version1_event", CUSHIM_IPC_EVENT, 0).entry.slot, 1);
    assert_true(read_stored("version1_shareable", CUSHIM_IPC_MEMORY, 4 << 20).by_descriptor);
    struct cushim_handle_fields fields = read_stored("version1_memory", CUSHIM_IPC_MEMORY, 1000);
    assert_memory_equal(info.uuid, "\x7a\x5b\x91\x6c\x2c\xb6\xae\x7a\x0a\xbe\x96\x4b\xc3\xaf\xa1\x7f", 16);
    assert_true(fields.owned && !fields.by_descriptor);
    assert_int_equal(fields.offset, 4096);
    assert_int_equal(fields.allocation_size, 4 << 20);
    assert_memory_equal(fields.exporter.boot, "\x98\xe0\x85\x3e", 4);
    assert_int_equal(fields.exporter.pid, 663);
    assert_int_equal(fields.exporter.pid_namespace, 4026531836);
    assert_int_equal(fields.exporter.time_namespace, 4026531834);
    assert_int_equal(fields.exporter.pidfd_inode, 505);
    assert_int_equal(fields.exporter.start_time, 2700);
    assert_int_equal(fields.allocation_address, 0x7fd1fc800000);
    assert_int_equal(fields.allocation_id, 927);
    assert_int_equal(fields.entry.ledger, 0);
    assert_int_equal(fields.entry.slot, 0);
    assert_int_equal(fields.entry.stamp, 0x88cf645900000001);
    assert_memory_equal(fields.raw, "\xc0\xb7\xe7\x04", 4);
}

DEFINE_TEST(a_stored_version_2_handle_is_read_and_written_as_ever)
{
    struct cushim_handle_fields fields = read_stored("version2_pool", CUSHIM_IPC_MEMORY, 1000);
    assert_memory_equal(info.uuid, "\x31\x44\x24\xd9\x48\x7f\x79\xba\x37\xa3\x8f\x8b\x7b\xb7\x18\xcc", 16);
    assert_true(fields.owned && fields.by_descriptor && !info.unguarded);
    assert_int_equal(fields.offset, 4096);
    assert_int_equal(fields.allocation_size, 4 << 20);
    assert_int_equal(fields.exporter.pid, 1081);
    assert_int_equal(fields.allocation_address, 0x302000000);
    assert_int_equal(fields.allocation_id, 917);
    assert_int_equal(fields.pool, 1);
    assert_int_equal(fields.entry.stamp, 0x50a1c3b900000001);
    assert_memory_equal(fields.raw, "\x39\x04\x00\x00\x00\x00\x00\x00", 8);
    assert_bad(handle_with(stored("version2_pool"), AT_POOL, 4, 0), "impossible pool");
    assert_bad(handle_with(stored("version2_pool"), AT_FLAGS, 1, 2), "impossible pool");
}

DEFINE_TEST(every_flipped_bit_is_damage)
{
    cushim_ipc_handle good = own_handle(-1);
    assert_ok(cushim_ipc_describe(&good, &info));
    for (size_t bit = 0; bit < 8 * sizeof good.bytes; bit++) {
        cushim_ipc_handle handle = good;
        handle.bytes[bit / 8] ^= 1U << bit % 8;
        assert_bad(handle, "damaged");
    }
}

DEFINE_TEST(every_two_flipped_bits_are_damage)
{
    cushim_ipc_handle handle = own_handle(-1);
    for (size_t first = 0; first < 8 * sizeof handle.bytes; first++) {
        handle.bytes[first / 8] ^= 1U << first % 8;
        for (size_t second = 0; second < first; second++) {
            handle.bytes[second / 8] ^= 1U << second % 8;
            assert_fails(cushim_ipc_describe(&handle, &info), CUSHIM_ERROR_BAD_HANDLE, "");
            handle.bytes[second / 8] ^= 1U << second % 8;
        }
        handle.bytes[first / 8] ^= 1U << first % 8;
    }
}

DEFINE_TEST(a_zeroed_handle_is_empty)
{
    assert_bad((cushim_ipc_handle){0}, "empty");
}

DEFINE_TEST(a_newer_version_asks_for_an_update)
{
    assert_bad(handle_with(own_handle(-1), AT_VERSION, 2, 258), "version 258, newer");
    assert_bad(handle_with(stored("version2_pool"), AT_VERSION, 2, 3), "version 3, newer");
}

DEFINE_TEST(impossible_fields_are_refused_despite_their_checksum)
{
    cushim_ipc_handle good = own_handle(-1);
    assert_bad(handle_with(good, AT_VERSION, 2, 0), "impossible version");
    assert_bad(handle_with(good, AT_KIND, 1, 3), "impossible kind");
    assert_bad(handle_with(good, AT_KIND, 1, CUSHIM_IPC_EVENT), "impossible size");
    assert_bad(handle_with(good, AT_FLAGS, 1, 4), "impossible set of flags");
    assert_bad(handle_with(good, AT_SIZE, 8, 0), "impossible size");
    assert_bad(handle_with(good, AT_SIZE, 8, 901), "impossible range");
    assert_bad(handle_with(good, AT_OFFSET, 8, UINT64_MAX), "impossible range");
    assert_bad(handle_with(good, AT_ALLOCATION_SIZE, 8, UINT64_MAX), "impossible range");
    assert_bad(handle_with(good, AT_PID, 4, 0), "impossible process id");
    assert_bad(handle_with(good, AT_PID, 4, UINT32_MAX), "impossible process id");
}

DEFINE_TEST(another_host_can_be_described_but_not_checked)
{
    cushim_ipc_handle handle = handle_with(own_handle(-1), AT_BOOT, 8, 1);
    assert_ok(cushim_ipc_describe(&handle, &info));
    assert_int_equal(info.size, 900);
    assert_fails(cushim_ipc_check(&handle), CUSHIM_ERROR_BAD_HANDLE, "another host");
}

DEFINE_TEST(null_and_reserved_bytes_are_refused)
{
    cushim_ipc_handle handle = own_handle(-1);
    assert_fails(cushim_ipc_describe(NULL, &info), CUSHIM_ERROR_ARGUMENT, "");
    assert_fails(cushim_ipc_describe(&handle, NULL), CUSHIM_ERROR_ARGUMENT, "");
    assert_fails(cushim_ipc_check(NULL), CUSHIM_ERROR_ARGUMENT, "");
    handle.reserved[sizeof handle.reserved - 1] = 1;
    assert_fails(cushim_ipc_check(&handle), CUSHIM_ERROR_ARGUMENT, "reserved");
}

DEFINE_TEST(closing_twice_closes_the_descriptor_once)
{
    int fd = open("/dev/null", O_RDONLY);
    cushim_ipc_handle handle = own_handle(fd);
    cushim_ipc_close(&handle);
    assert_int_equal(open("/dev/null", O_RDONLY), fd);
    size_t count = open_descriptors();
    cushim_ipc_close(&handle);
    cushim_ipc_close(NULL);
    assert_int_equal(open_descriptors(), count);
    assert_bad(handle, "empty");
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_version_1_handles_are_read_and_written_as_ever),
        cmocka_unit_test(a_stored_version_2_handle_is_read_and_written_as_ever),
        cmocka_unit_test(every_flipped_bit_is_damage),
        cmocka_unit_test(every_two_flipped_bits_are_damage),
        cmocka_unit_test(a_zeroed_handle_is_empty),
        cmocka_unit_test(a_newer_version_asks_for_an_update),
        cmocka_unit_test(impossible_fields_are_refused_despite_their_checksum),
        cmocka_unit_test(another_host_can_be_described_but_not_checked),
        cmocka_unit_test(null_and_reserved_bytes_are_refused),
        cmocka_unit_test(closing_twice_closes_the_descriptor_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
