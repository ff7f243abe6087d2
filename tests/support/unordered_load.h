/* A dlopen that only the dynamic linker's lock orders before the caller, which ThreadSanitizer cannot see. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "support/test.h"

static atomic_bool other_thread_has_loaded;

static inline void *load_and_tell(void *path)
{
    void *library = dlopen(path, RTLD_NOW);
    atomic_store_explicit(&other_thread_has_loaded, true, memory_order_relaxed);
    return library;
}

/* Returns once @p path is loaded. Joining the thread orders the two, so do that last. */
static inline pthread_t load_in_another_thread(char *path)
{
    pthread_t thread;
    atomic_store_explicit(&other_thread_has_loaded, false, memory_order_relaxed);
    assert_int_equal(pthread_create(&thread, NULL, load_and_tell, path), 0);
    while (!atomic_load_explicit(&other_thread_has_loaded, memory_order_relaxed))
        sched_yield();
    return thread;
}
