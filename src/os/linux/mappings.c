#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/thread.h"

struct reader {
    int file, error;
    size_t next, length;
    char text[4096];
};

/* Gives -1 at the end of the file, and after an error. */
static int next_byte(struct reader *reader)
{
    if (reader->next == reader->length) {
        ssize_t length = read(reader->file, reader->text, sizeof reader->text);
        reader->error = length < 0 ? errno : 0;
        if (length <= 0)
            return -1;
        reader->next = 0;
        reader->length = (size_t)length;
    }
    return (unsigned char)reader->text[reader->next++];
}

/* A line is "start-end rw-p offset device inode path". Only the start of the path is kept. */
static bool next_mapping(struct reader *reader, struct cushim_mapping *mapping)
{
    char line[128] = "", *rest;
    size_t length = 0;
    for (int byte; (byte = next_byte(reader)) != '\n';) {
        if (byte < 0)
            return false;
        if (length < sizeof line - 1)
            line[length++] = (char)byte;
    }
    mapping->start = strtoull(line, &rest, 16);
    mapping->end = strtoull(rest + (*rest == '-'), &rest, 16);
    mapping->access = strncmp(rest, " r", 2) != 0 || strstr(rest, " /dev/nvidia") ? CUSHIM_PAGES_NO_ACCESS
                      : rest[2] == 'w'                                            ? CUSHIM_PAGES_READ_WRITE
                                                                                  : CUSHIM_PAGES_READ;
    return true;
}

/* Joins the mappings from the one that holds @p first to the one that holds @p last. A hole leaves it all zero. */
static void join(struct reader *reader, uintptr_t first, uintptr_t last, struct cushim_mapping *joined)
{
    struct cushim_mapping sum = {first, first, CUSHIM_PAGES_READ_WRITE};
    for (struct cushim_mapping next; next_mapping(reader, &next) && next.start <= sum.end;) {
        if (next.end <= sum.end)
            continue;
        sum.start = next.start < sum.start ? next.start : sum.start;
        sum.end = next.end;
        sum.access = next.access < sum.access ? next.access : sum.access;
        if (last < sum.end) {
            *joined = sum;
            return;
        }
    }
}

static int look_up(uintptr_t first, uintptr_t last, struct cushim_mapping *joined)
{
    *joined = (struct cushim_mapping){0};
    int cancellation = cushim_cancellation_off();
    struct reader reader = {.file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    if (reader.file < 0) {
        reader.error = errno;
    } else {
        join(&reader, first, last, joined);
        close(reader.file);
    }
    cushim_cancellation_restore(cancellation);
    return reader.error;
}

int cushim_mapping_at(uintptr_t address, struct cushim_mapping *mapping)
{
    return look_up(address, address, mapping);
}

int cushim_mappings_access(uintptr_t start, size_t size, enum cushim_page_access *access)
{
    struct cushim_mapping joined = {0};
    int error = size <= UINTPTR_MAX - start ? look_up(start, start + size - 1, &joined) : 0;
    *access = joined.access;
    return error;
}
