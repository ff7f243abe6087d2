#include "os/identity.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/descriptor.h"
#include "os/fork.h"
#include "os/generation.h"
#include "os/linux/procfs.h"
#include "os/thread.h"

/* Older headers lack it. It has this number on every architecture that has a driver. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

static const char time_namespace_link[] = "/proc/self/ns/time";

struct pidfd_view {
    bool ended;
    uint32_t inode;
};

/* Gives 0 or an errno. Unlike /proc, this sees other users' processes under hidepid. */
static int view_by_pidfd(uint32_t pid, struct pidfd_view *view)
{
    struct pollfd pidfd = {.fd = (int)syscall(SYS_pidfd_open, (pid_t)pid, 0), .events = POLLIN};
    if (pidfd.fd < 0)
        return errno;
    int cancellation = cushim_cancellation_off();
    struct stat about;
    view->inode = fstat(pidfd.fd, &about) == 0 ? (uint32_t)about.st_ino : 0;
    view->ended = poll(&pidfd, 1, 0) == 1 && (pidfd.revents & POLLIN);
    close(pidfd.fd);
    cushim_cancellation_restore(cancellation);
    return 0;
}

static void note_if_passing(struct cushim_process *self, int error)
{
    if (cushim_is_shortage(error) || error == EINTR)
        self->passing_error = error;
}

/* False if asking again later might learn more. */
static bool identify(struct cushim_process *self)
{
    struct cushim_procfs_stat stat = {0};
    struct pidfd_view view = {0};
    note_if_passing(self, cushim_procfs_boot(self->boot));
    note_if_passing(self, cushim_procfs_namespace("/proc/self/ns/pid", &self->pid_namespace));
    note_if_passing(self, cushim_procfs_namespace(time_namespace_link, &self->time_namespace));
    note_if_passing(self, cushim_procfs_own_stat(&stat));
    note_if_passing(self, view_by_pidfd(self->pid, &view));
    self->start_time = stat.start_time;
    self->pidfd_inode = view.inode;
    return self->passing_error == 0;
}

struct cushim_process cushim_process_self(void)
{
    /* Written once in each process, with no lock that a fork could leave held. */
    static struct cushim_process remembered;
    static _Atomic uint64_t claimed_by, written_by;

    /* Use both the generation and the pid: a bare clone runs no fork handler, and a child in a new namespace can have
     * its parent's pid. */
    cushim_fork_watch();
    struct cushim_process self = {.pid = (uint32_t)getpid()};
    uint64_t this_process = (uint64_t)cushim_generation() << 32 | self.pid;
    if (atomic_load(&written_by) == this_process)
        return remembered;
    if (identify(&self) && atomic_exchange(&claimed_by, this_process) != this_process) {
        remembered = self;
        atomic_store(&written_by, this_process);
    }
    return self;
}

static bool known_to_differ(uint64_t one, uint64_t other)
{
    return one != 0 && other != 0 && one != other;
}

bool cushim_process_on_other_host(const struct cushim_process *self, const struct cushim_process *peer)
{
    static const unsigned char unknown[sizeof self->boot];
    return memcmp(self->boot, peer->boot, sizeof unknown) != 0 && memcmp(self->boot, unknown, sizeof unknown) != 0 &&
           memcmp(peer->boot, unknown, sizeof unknown) != 0;
}

bool cushim_process_is_self(const struct cushim_process *self, const struct cushim_process *peer)
{
    return self->pid == peer->pid && self->pid_namespace == peer->pid_namespace &&
           !known_to_differ(self->start_time, peer->start_time) &&
           !known_to_differ(self->pidfd_inode, peer->pidfd_inode) && !cushim_process_on_other_host(self, peer);
}

static bool started_at_another_time(const struct cushim_process *peer, uint64_t start_time)
{
    if (!known_to_differ(start_time, peer->start_time))
        return false;
    /* Read afresh, because setns can change it. A kernel without time namespaces has no link. */
    uint32_t time_namespace = 0;
    int error = cushim_procfs_namespace(time_namespace_link, &time_namespace);
    return (error == 0 || error == ENOENT) && time_namespace == peer->time_namespace;
}

static bool died_by_procfs(const struct cushim_process *peer)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/stat", (unsigned)peer->pid);
    struct cushim_procfs_stat stat;
    return cushim_procfs_stat(path, &stat) == 0 && (stat.ended || started_at_another_time(peer, stat.start_time)) &&
           cushim_procfs_shares_our_pids();
}

bool cushim_process_died(const struct cushim_process *peer)
{
    struct cushim_process self = cushim_process_self();
    bool pid_means_the_same = peer->pid_namespace != 0 && peer->pid_namespace == self.pid_namespace &&
                              !cushim_process_on_other_host(&self, peer);
    if (!pid_means_the_same || cushim_process_is_self(&self, peer))
        return false;
    struct pidfd_view view = {0};
    if (view_by_pidfd(peer->pid, &view) == 0 && (view.ended || known_to_differ(view.inode, peer->pidfd_inode)))
        return true;
    /* kill comes last, to catch a process that is reaped between the earlier checks. */
    return died_by_procfs(peer) || (kill((pid_t)peer->pid, 0) != 0 && errno == ESRCH);
}
