#include "faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static _Thread_local struct {
    enum fault_kind kind;
    unsigned countdown;
    const char *failed;
    bool yields;
} plan;
/* Relaxed, or it would order the threads and hide their races. */
static atomic_long blocks;

void plan_libc_fault(enum fault_kind kind, unsigned nth)
{
    plan.kind = kind;
    plan.countdown = nth;
    plan.failed = NULL;
}

void yield_in_libc(bool yields)
{
    plan.yields = yields;
}

const char *take_libc_fault(void)
{
    const char *failed = plan.failed;
    plan.failed = NULL;
    return failed;
}

long library_blocks(void)
{
    return atomic_load_explicit(&blocks, memory_order_relaxed);
}

static void count_blocks(long change)
{
    atomic_fetch_add_explicit(&blocks, change, memory_order_relaxed);
}

static void *counted(void *block)
{
    count_blocks(block != NULL);
    return block;
}

static bool is_due(const char *function, int error, bool can_block)
{
    if (plan.yields)
        sched_yield();
    if (plan.countdown == 0 || (plan.kind == FAULT_INTERRUPTION && !can_block) || --plan.countdown > 0)
        return false;
    if (plan.kind == FAULT_DEATH)
        raise(SIGKILL);
    plan.countdown = plan.kind == FAULT_FROM_THEN;
    plan.failed = plan.failed ? plan.failed : function + strlen("faulty_");
    errno = plan.kind == FAULT_INTERRUPTION ? EINTR : error;
    return true;
}

#define FAILS(error) is_due(__func__, error, false)
#define FAILS_OR_IS_INTERRUPTED(error) is_due(__func__, error, true)

#define STAND_IN(type, name, parameters, fails, failure, call) \
    type faulty_##name parameters                              \
    {                                                          \
        return (fails) ? (failure) : (call);                   \
    }

/* clang-format off */
STAND_IN(void *, malloc, (size_t size), FAILS(ENOMEM), NULL, counted(malloc(size)))
STAND_IN(void *, calloc, (size_t count, size_t size), FAILS(ENOMEM), NULL, counted(calloc(count, size)))
STAND_IN(void *, realloc, (void *old, size_t size), FAILS(ENOMEM), NULL,
         old ? realloc(old, size) : counted(malloc(size)))
STAND_IN(char *, strdup, (const char *text), FAILS(ENOMEM), NULL, counted(strdup(text)))
STAND_IN(char *, strndup, (const char *text, size_t most), FAILS(ENOMEM), NULL, counted(strndup(text, most)))
STAND_IN(char *, realpath, (const char *path, char *to), FAILS(ENOMEM), NULL,
         to ? realpath(path, to) : counted(realpath(path, NULL)))
STAND_IN(int, atexit, (void (*handler)(void)), FAILS(ENOMEM), -1, atexit(handler))
STAND_IN(locale_t, newlocale, (int mask, const char *name, locale_t base), FAILS(ENOMEM), (locale_t)0,
         newlocale(mask, name, base))
STAND_IN(int, pthread_atfork, (void (*before)(void), void (*parent)(void), void (*child)(void)), FAILS(ENOMEM), ENOMEM,
         pthread_atfork(before, parent, child))
STAND_IN(int, pthread_attr_init, (pthread_attr_t *attributes), FAILS(ENOMEM), ENOMEM, pthread_attr_init(attributes))
STAND_IN(int, pthread_create, (pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data),
         FAILS(EAGAIN), EAGAIN, pthread_create(thread, attributes, run, data))
STAND_IN(int, sched_getaffinity, (pid_t pid, size_t size, cpu_set_t *set), FAILS(EPERM), -1,
         sched_getaffinity(pid, size, set))

STAND_IN(void *, dlopen, (const char *path, int flags), FAILS(ENOMEM), NULL, dlopen(path, flags))
STAND_IN(int, dlinfo, (void *library, int request, void *answer), FAILS(ENOMEM), -1, dlinfo(library, request, answer))

/* cushim creates no file, so there is no mode to pass on. */
STAND_IN(int, open, (const char *path, int flags, ...), FAILS(EMFILE), -1, open(path, flags))
STAND_IN(ssize_t, read, (int fd, void *to, size_t size), FAILS(ENOMEM), -1, read(fd, to, size))
STAND_IN(ssize_t, pread, (int fd, void *to, size_t size, off_t at), FAILS(EIO), -1, pread(fd, to, size, at))
STAND_IN(ssize_t, readlink, (const char *path, char *to, size_t size), FAILS(ENOMEM), -1, readlink(path, to, size))
STAND_IN(int, fstat, (int fd, struct stat *facts), FAILS(ENOMEM), -1, fstat(fd, facts))
STAND_IN(int, stat, (const char *path, struct stat *facts), FAILS(ENOMEM), -1, stat(path, facts))
STAND_IN(int, access, (const char *path, int mode), FAILS(ENOMEM), -1, access(path, mode))
STAND_IN(char *, getcwd, (char *to, size_t size), FAILS(ENOMEM), NULL, getcwd(to, size))
STAND_IN(int, kill, (pid_t pid, int number), FAILS(EPERM), -1, kill(pid, number))
STAND_IN(int, madvise, (void *start, size_t size, int advice), FAILS(EAGAIN), -1, madvise(start, size, advice))
STAND_IN(int, shmget, (key_t key, size_t size, int flags), FAILS(ENOSPC), -1, shmget(key, size, flags))
STAND_IN(void *, shmat, (int id, const void *at, int flags), FAILS(ENOMEM), (void *)-1, shmat(id, at, flags))
/* Nothing short of a wrong id stops an owner from removing a segment. */
STAND_IN(int, shmctl, (int id, int command, struct shmid_ds *facts), command != IPC_RMID && FAILS(EACCES), -1,
         shmctl(id, command, facts))

STAND_IN(int, getsockopt, (int fd, int level, int name, void *value, socklen_t *size), FAILS(ENOBUFS), -1,
         getsockopt(fd, level, name, value, size))
STAND_IN(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), FAILS_OR_IS_INTERRUPTED(ENOBUFS), -1,
         sendmsg(fd, message, flags))
STAND_IN(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), FAILS_OR_IS_INTERRUPTED(ENOMEM), -1,
         recvmsg(fd, message, flags))
STAND_IN(int, poll, (struct pollfd *watched, nfds_t count, int timeout_ms), FAILS_OR_IS_INTERRUPTED(ENOMEM), -1,
         poll(watched, count, timeout_ms))
STAND_IN(int, ppoll, (struct pollfd *watched, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
         FAILS_OR_IS_INTERRUPTED(ENOMEM), -1, ppoll(watched, count, timeout, mask))
STAND_IN(int, nanosleep, (const struct timespec *pause, struct timespec *left), FAILS_OR_IS_INTERRUPTED(EINTR), -1,
         nanosleep(pause, left))
/* clang-format on */

/* Every use of these in cushim has one argument of the type that is read here. */
#define ARGUMENT_AFTER(last, type, name) \
    va_list rest;                        \
    va_start(rest, last);                \
    type name = va_arg(rest, type);      \
    va_end(rest)

int faulty_fcntl(int fd, int command, ...)
{
    ARGUMENT_AFTER(command, int, argument);
    return FAILS(EMFILE) ? -1 : fcntl(fd, command, argument);
}

int faulty_ioctl(int fd, int request, ...)
{
    ARGUMENT_AFTER(request, void *, argument);
    return FAILS(ENOMEM) ? -1 : ioctl(fd, request, argument);
}

/* No system call that cushim makes has more arguments. Reading those that it does not pass reads unused registers. */
long faulty_syscall(long number, ...)
{
    va_list rest;
    va_start(rest, number);
    long first = va_arg(rest, long), second = va_arg(rest, long), third = va_arg(rest, long);
    va_end(rest);
    return FAILS(EMFILE) ? -1 : syscall(number, first, second, third);
}

void *faulty_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
    void *start = FAILS(ENOMEM) ? MAP_FAILED : mmap(at, size, access, flags, fd, offset);
    count_blocks(start != MAP_FAILED);
    return start;
}

/* A call that releases something does so even when it is made to fail, as close does on Linux. */
static int released(int result, const char *function)
{
    return is_due(function, EIO, false) ? -1 : result;
}

int faulty_close(int fd)
{
    /* A second close may hit a descriptor that another thread has just opened. */
    if (close(fd) != 0 && errno == EBADF)
        abort();
    return FAILS_OR_IS_INTERRUPTED(EIO) ? -1 : 0;
}

int faulty_munmap(void *start, size_t size)
{
    count_blocks(-1);
    return released(munmap(start, size), __func__);
}

int faulty_shmdt(const void *start)
{
    return released(shmdt(start), __func__);
}

int faulty_dlclose(void *library)
{
    return released(dlclose(library), __func__);
}

void faulty_free(void *block)
{
    count_blocks(-(block != NULL));
    free(block);
}
