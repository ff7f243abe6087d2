#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/descriptor.h"

enum {
    GAP = 16,
    PLACES = 32
};

int cushim_descriptor_lend(int fd)
{
    int copy = cushim_descriptor_duplicate(fd);
    if (copy < 0)
        return -1;
    /* The system hands out the lowest free number, so the copy is moved well above that. Otherwise another thread could
     * get its number just after the callee closes it, for a file that looks the same: all GPU memory is one device. */
    static atomic_uint loans;
    int aside = fcntl(fd, F_DUPFD_CLOEXEC, copy + GAP + (int)(atomic_fetch_add(&loans, 1) % PLACES));
    if (aside < 0)
        return copy;
    close(copy);
    return aside;
}

/* If fstat fails the copy has to stay open, so it is tried twice. */
static bool look_at(int fd, struct stat *facts)
{
    return fstat(fd, facts) == 0 || (errno != EBADF && fstat(fd, facts) == 0);
}

void cushim_descriptor_reclaim(int fd, int copy)
{
    struct stat original, found;
    if (look_at(copy, &found) && look_at(fd, &original) && found.st_dev == original.st_dev &&
        found.st_ino == original.st_ino)
        close(copy);
}
