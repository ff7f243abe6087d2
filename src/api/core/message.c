/*
 * A library that came with the program has its thread-local storage from the start. One that was opened later gets it
 * at each thread's first use, and glibc ends the process if memory is short then. A pthread key is no way out, as its
 * destructor would crash once the library is unloaded. So such a library keeps the buffers itself.
 */
#include "api/core/message.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "loader/linker.h"
#include "os/compiler.h"

/* A thread is known by its processor-time clock: finding that takes no system call, and it stops with the thread. */
struct kept_message {
    _Atomic clockid_t thread;
    struct kept_message *next;
    char text[CUSHIM_MESSAGE_SIZE];
};

enum {
    LISTS = 61
};

static struct kept_message first;
static _Atomic(struct kept_message *) others[LISTS]; /* they only grow, and pass from ended threads to new ones */
static atomic_bool any_was_lost, watches_for_exit, is_exiting, is_closed;

/* Out of line, or the compiler could work out the address where it is not wanted. */
CUSHIM_NOINLINE static char *thread_local_text(void)
{
    static _Thread_local char text[CUSHIM_MESSAGE_SIZE];
    return text;
}

static clockid_t this_thread(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return clock;
}

static _Atomic(struct kept_message *) *list_of(clockid_t thread)
{
    return &others[(unsigned)thread % LISTS];
}

static struct kept_message *find(clockid_t thread)
{
    if (atomic_load(&first.thread) == thread)
        return &first;
    struct kept_message *message = atomic_load(list_of(thread));
    while (message && atomic_load(&message->thread) != thread)
        message = message->next;
    return message;
}

static bool take_over(struct kept_message *message, clockid_t thread)
{
    clockid_t owner = atomic_load(&message->thread);
    bool is_free = owner == 0 || (clock_gettime(owner, &(struct timespec){0}) != 0 && errno == EINVAL);
    return is_free && atomic_compare_exchange_strong(&message->thread, &owner, thread);
}

static void note_exit(void)
{
    atomic_store(&is_exiting, true);
}

/* At exit other threads may still use their buffers. An exit handler runs before this then, and after at a dlclose. */
CUSHIM_AT_UNLOAD(free_at_unload)
{
    atomic_store(&is_closed, true);
    for (size_t i = 0; i < LISTS && atomic_load(&watches_for_exit) && !atomic_load(&is_exiting); i++) {
        for (struct kept_message *message = atomic_exchange(&others[i], NULL), *next; message; message = next) {
            next = message->next;
            free(message);
        }
    }
}

static struct kept_message *claim(clockid_t thread)
{
    if (take_over(&first, thread))
        return &first;
    for (struct kept_message *message = atomic_load(list_of(thread)); message; message = message->next)
        if (take_over(message, thread))
            return message;

    struct kept_message *message = calloc(1, sizeof *message);
    if (!message)
        return NULL;
    if (!atomic_load(&is_closed) && !atomic_load(&watches_for_exit) && atexit(note_exit) == 0)
        atomic_store(&watches_for_exit, true);
    atomic_init(&message->thread, thread);
    while (!atomic_compare_exchange_weak(list_of(thread), &message->next, message))
        continue;
    return message;
}

char *cushim_message_being_written(void)
{
    if (!cushim_linker_may_unload_us())
        return thread_local_text();
    struct kept_message *message = find(this_thread());
    return message ? message->text : NULL;
}

char *cushim_message_for_writing(void)
{
    char *text = cushim_message_being_written();
    if (text)
        return text;
    struct kept_message *message = claim(this_thread());
    if (!message)
        atomic_store(&any_was_lost, true);
    return message ? message->text : NULL;
}

const char *cushim_message_for_reading(void)
{
    const char *text = cushim_message_being_written();
    return text ? text : atomic_load(&any_was_lost) ? "cushim: the host had no memory for a message" : "";
}
