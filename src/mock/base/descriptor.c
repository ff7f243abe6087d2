/* Memory that other processes can map. The files have no name, so nothing is left when their last user dies. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mock/memory/allocation.h"
#include "os/descriptor.h"
#include "os/thread.h"

#define LABEL_MAGIC UINT64_C(0x316b636f6d756321)
#define LABEL_ROOM (64 * KIB) /* a whole number of pages on every system */

static int create_descriptor(enum descriptor_kind kind, size_t size, int physical_device)
{
    struct label label = {LABEL_MAGIC, kind, size, (uint64_t)physical_device, cushim_mock_now(), 0, 0};
    if (size > SIZE_MAX / 4)
        return -1;
    off_t place = (off_t)round_up(size, LABEL_ROOM);
    int fd = cushim_descriptor_move_up(memfd_create("cushim-mock", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (fd < 0)
        return -1;
    /* Emptied first, in case the host printed into it while it had a standard number. */
    if (ftruncate(fd, 0) != 0 || ftruncate(fd, place + (off_t)LABEL_ROOM) != 0 ||
        pwrite(fd, &label, sizeof label, place) != sizeof label) {
        close(fd);
        return -1;
    }
    /* A peer that shortened the file would crash whoever has it mapped. */
    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW);
    /* So a stray write fails, as it does on one of the driver's descriptors. */
    lseek(fd, 0, SEEK_END);
    return fd;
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
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < (off_t)LABEL_ROOM)
        return false;
    size_t place = (size_t)status.st_size - LABEL_ROOM;
    int cancellation = cushim_cancellation_off();
    bool whole = pread(fd, label, sizeof *label, (off_t)place) == sizeof *label;
    cushim_cancellation_restore(cancellation);
    return whole && label->magic == LABEL_MAGIC && label->size <= place && round_up(label->size, LABEL_ROOM) == place;
}

uintptr_t cushim_mock_map_descriptor(int fd, size_t offset, size_t size)
{
    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    void *mapped = mmap(NULL, size + lead, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)(offset - lead));
    return mapped == MAP_FAILED ? 0 : (uintptr_t)mapped + lead;
}

struct counter *cushim_mock_open_counter(int fd)
{
    struct label read;
    struct counter *counter = cushim_mock_read_label(fd, &read) ? malloc(sizeof *counter) : NULL;
    uintptr_t label =
        counter ? cushim_mock_map_descriptor(fd, round_up(read.size, LABEL_ROOM), sizeof(struct label)) : 0;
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
        cushim_mock_unmap((uintptr_t)counter->label, sizeof(struct label));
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
