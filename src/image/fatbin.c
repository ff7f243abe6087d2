#include "image/fatbin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "image/cubin.h"
#include "image/fatbin_layout.h"
#include "os/text.h"

static bool find_entries(const unsigned char *data, size_t size, size_t *start, size_t *end, cushim_code_error *error)
{
    if (!cushim_code_check_size(size, error))
        return false;
    if (size < 4 || load32(data) != FATBIN_MAGIC)
        return FAIL(error, NOT_AN_IMAGE, "the image is not a fatbin");
    if (size < FATBIN_HEADER_SIZE)
        return FAIL(error, TRUNCATED, "the fatbin is truncated: it has %zu bytes, and its header alone takes %u", size,
                    FATBIN_HEADER_SIZE);
    *start = load16(data + FATBIN_OWN_SIZE);
    if (*start < FATBIN_HEADER_SIZE)
        return FAIL(error, DAMAGED, "the fatbin is damaged: its header claims to take only %zu bytes", *start);
    uint64_t claimed = add_saturating(*start, load64(data + FATBIN_ENTRIES_SIZE));
    if (claimed > size)
        return FAIL(error, TRUNCATED, "the fatbin is truncated: it has %zu bytes, and its header says %" PRIu64, size,
                    claimed);
    *end = (size_t)claimed;
    return true;
}

static cushim_fatbin_compression compression_of(uint64_t flags)
{
    switch (flags & FLAGS_COMPRESSION) {
    case 0:
        return CUSHIM_FATBIN_PLAIN;
    case FLAG_LZ4:
        return CUSHIM_FATBIN_LZ4;
    case FLAG_ZSTD:
        return CUSHIM_FATBIN_ZSTD;
    default:
        return CUSHIM_FATBIN_UNKNOWN_COMPRESSION;
    }
}

static cushim_fatbin_entry describe_entry(const unsigned char *header)
{
    uint64_t flags = load64(header + ENTRY_FLAGS);
    cushim_fatbin_entry entry = {
        .target = {.arch = load32(header + ENTRY_ARCH), .address_bits = flags & FLAG_64_BIT ? 64 : 32},
        .compression = compression_of(flags),
        .data = header + load32(header + ENTRY_OWN_SIZE),
    };
    if (flags & (FLAG_ARCH_SPECIFIC | FLAG_FAMILY_SPECIFIC))
        entry.target.suffix = flags & FLAG_ARCH_SPECIFIC ? 'a' : 'f';
    if (load16(header + ENTRY_KIND) == KIND_PTX) {
        entry.kind = CUSHIM_CODE_PTX;
        entry.target.ptx_version = 10u * load16(header + ENTRY_MAJOR_VERSION) + load16(header + ENTRY_MINOR_VERSION);
    } else if (load16(header + ENTRY_KIND) == KIND_CUBIN) {
        entry.kind = CUSHIM_CODE_CUBIN;
    }
    bool plain = entry.compression == CUSHIM_FATBIN_PLAIN;
    entry.size = plain ? (size_t)load64(header + ENTRY_PADDED_SIZE) : load32(header + ENTRY_PACKED_SIZE);
    entry.unpacked_size = plain ? entry.size : load64(header + ENTRY_UNPACKED_SIZE);
    return entry;
}

/* Moves *cursor past the entry. */
static bool read_entry(const unsigned char *data, size_t end, size_t *cursor, cushim_fatbin_entry *entry,
                       cushim_code_error *error)
{
    size_t room = end - *cursor;
    const unsigned char *header = data + *cursor;
    if (room < ENTRY_HEADER_SIZE || load32(header + ENTRY_OWN_SIZE) < ENTRY_HEADER_SIZE)
        return FAIL(error, DAMAGED, "the fatbin is damaged: the entry at offset %zu lacks part of its header", *cursor);
    uint64_t padded = load64(header + ENTRY_PADDED_SIZE);
    uint64_t total = add_saturating(load32(header + ENTRY_OWN_SIZE), padded);
    if (total > room)
        return FAIL(error, DAMAGED,
                    "the fatbin is damaged: the entry at offset %zu takes %" PRIu64 " bytes, and only %zu are left",
                    *cursor, total, room);
    cushim_fatbin_entry found = describe_entry(header);
    if (found.size > padded ||
        !lies_within(load32(header + ENTRY_NAME_OFFSET), load32(header + ENTRY_NAME_SIZE), total))
        return FAIL(error, DAMAGED, "the fatbin is damaged: the code or name of the entry at offset %zu leaves it",
                    *cursor);
    *entry = found;
    *cursor += (size_t)total;
    return true;
}

bool cushim_fatbin_validate(const void *data, size_t size, cushim_code_error *error)
{
    size_t cursor, end;
    if (!find_entries(data, size, &cursor, &end, error))
        return false;
    while (cursor < end) {
        size_t offset = cursor;
        cushim_fatbin_entry entry;
        if (!read_entry(data, end, &cursor, &entry, error))
            return false;
        if (entry.kind != CUSHIM_CODE_CUBIN || entry.compression != CUSHIM_FATBIN_PLAIN ||
            entry.target.address_bits != 64)
            continue;
        cubin_file cubin;
        cushim_code_error cause;
        if (!cushim_cubin_open(entry.data, entry.size, &cubin, &cause))
            return FAIL(error, DAMAGED, "the fatbin is damaged: in its sm_%u entry at offset %zu, %s",
                        entry.target.arch, offset, cause.text);
    }
    return true;
}

bool cushim_fatbin_next(const void *data, size_t size, size_t *cursor, cushim_fatbin_entry *entry)
{
    *entry = (cushim_fatbin_entry){0};
    size_t start, end;
    if (!find_entries(data, size, &start, &end, NULL))
        return false;
    if (*cursor < start)
        *cursor = start;
    return *cursor < end && read_entry(data, end, cursor, entry, NULL);
}

/* Prefers a cubin to PTX, then the newer architecture, then the more specific target (sm_90a over sm_90). */
static uint64_t rank(const cushim_fatbin_entry *entry)
{
    unsigned specific = entry->target.suffix == 'a' ? 2 : entry->target.suffix == 'f';
    return (uint64_t)(entry->kind == CUSHIM_CODE_CUBIN) << 40 | (uint64_t)entry->target.arch << 2 | specific;
}

bool cushim_fatbin_choose(const void *data, size_t size, unsigned gpu_arch, cushim_fatbin_entry *entry)
{
    *entry = (cushim_fatbin_entry){0};
    cushim_fatbin_entry candidate;
    for (size_t cursor = 0; cushim_fatbin_next(data, size, &cursor, &candidate);) {
        if (cushim_code_runs_on(candidate.kind, &candidate.target, gpu_arch) &&
            (!entry->data || rank(&candidate) > rank(entry)))
            *entry = candidate;
    }
    return entry->data != NULL;
}

static bool decompress(const cushim_fatbin_entry *entry, cushim_code_decoder *zstd, void **unpacked,
                       cushim_code_error *error)
{
    if (entry->compression == CUSHIM_FATBIN_UNKNOWN_COMPRESSION)
        return FAIL(error, UNREADABLE,
                    "the fatbin's sm_%u entry is compressed in a way that only the driver reads: "
                    "build it with nvcc --no-compress",
                    entry->target.arch);
    cushim_code_decoder *decode = entry->compression == CUSHIM_FATBIN_LZ4 ? cushim_lz4_decode : zstd;
    if (!decode)
        return FAIL(error, NO_DECODER,
                    "the fatbin's sm_%u entry is compressed with zstd, and this mock was built without libzstd: "
                    "rebuild the mock with it, or the fatbin with nvcc --no-compress",
                    entry->target.arch);
    if (!cushim_code_check_size(entry->unpacked_size, error))
        return false;
    size_t size = (size_t)entry->unpacked_size;
    unsigned char *bytes = malloc(size ? size : 1);
    if (!bytes)
        return FAIL_NO_MEMORY(error);
    cushim_code_fault fault = decode(entry->data, entry->size, bytes, size);
    if (fault != CUSHIM_CODE_OK) {
        free(bytes);
        if (fault == CUSHIM_CODE_NO_MEMORY)
            return FAIL_NO_MEMORY(error);
        return FAIL(error, DAMAGED, "the fatbin is damaged: its sm_%u entry does not decompress to its %zu bytes",
                    entry->target.arch, size);
    }
    *unpacked = bytes;
    return true;
}

bool cushim_fatbin_unpack(const cushim_fatbin_entry *entry, cushim_code_decoder *zstd, cushim_code_image *image,
                          cushim_code_error *error)
{
    *image = (cushim_code_image){0};
    void *owned = NULL;
    if (entry->compression != CUSHIM_FATBIN_PLAIN && !decompress(entry, zstd, &owned, error))
        return false;
    *image = (cushim_code_image){entry->kind, owned ? owned : entry->data, (size_t)entry->unpacked_size, owned};
    if (entry->kind == CUSHIM_CODE_PTX)
        image->size = strnlen(image->data, image->size);
    return true;
}
