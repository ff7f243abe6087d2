/* Memory that other processes can map. The files have no name, so nothing is left when their last user dies. */

#include "os/descriptor.h"
#include "mock/memory/allocation.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/shared_file.h"
#include "os/thread.h"

#define LABEL_MAGIC UINT64_C(0x316b636f6d756321)
#define LABEL_ROOM (64 * KIB) /* a whole number of pages on every system */

static int create_descriptor(enum descriptor_kind kind, size_t size, int physical_device)
{
    struct label label = {LABEL_MAGIC, kind, size, (uint64_t)physical_device, cushim_mock_now(), 0, 0};
    if (size > SIZE_MAX / 4)
        return -1;
    size_t place = round_up(size, LABEL_ROOM);
    int fd = cushim_shared_file_create(LABELLED_FILE_TAG, place + LABEL_ROOM);
    if (fd < 0 || cushim_shared_file_write(fd, place, &label, sizeof label))
        return fd;
    cushim_descriptor_close(fd);
    return -1;
}

/* This and the next are also called without the lock. */
int cushim_mock_create_descriptor(enum descriptor_kind kind, size_t size, int physical_device)
{
    int cancellation = cushim_cancellation_off(), fd = create_descriptor(kind, size, physical_device);
    cushim_cancellation_restore(cancellation);
    return fd;
}

bool cushim_mock_read_label(int fd, struct label *label)
{
    struct cushim_file_facts file;
    if (!cushim_file_describe(fd, &file) || file.kind != CUSHIM_FILE_REGULAR || file.size < LABEL_ROOM)
        return false;
    size_t place = file.size - LABEL_ROOM;
    int cancellation = cushim_cancellation_off();
    bool whole = cushim_shared_file_read(fd, place, label, sizeof *label);
    cushim_cancellation_restore(cancellation);
    return whole && label->magic == LABEL_MAGIC && label->size <= place && round_up(label->size, LABEL_ROOM) == place;
}

struct counter *cushim_mock_open_counter(int fd)
{
    struct label read;
    struct counter *counter = cushim_mock_read_label(fd, &read) ? malloc(sizeof *counter) : NULL;
    uintptr_t label = counter ? cushim_pages_map_file(fd, round_up(read.size, LABEL_ROOM), sizeof(struct label)) : 0;
    if (!label) {
        free(counter);
        return NULL;
    }
    *counter = (struct counter){(struct label *)label, 1, read.kind == DESCRIPTOR_BINARY};
    return counter;
}

void cushim_mock_release_counter(struct counter *counter)
{
    if (counter && --counter->references == 0) {
        cushim_pages_unmap((uintptr_t)counter->label, sizeof(struct label));
        free(counter);
    }
}

void cushim_mock_raise_counter(const struct counter *counter, uint64_t value)
{
    struct label *label = counter->label;
    if (counter->binary)
        value = 1;
    uint64_t seen = atomic_load(&label->reached);
    while (seen < value && !atomic_compare_exchange_weak(&label->reached, &seen, value))
        continue;
}
