/* Locks and conditions. Each type is opaque storage that is large enough for the system's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is ready and unlocked. It is not recursive. */
typedef struct {
    uint64_t room[6];
} cushim_mutex;

void cushim_mutex_lock(cushim_mutex *mutex);
bool cushim_mutex_try_lock(cushim_mutex *mutex);
void cushim_mutex_unlock(cushim_mutex *mutex);

/* Call this before freeing the memory of a mutex. */
void cushim_mutex_destroy(cushim_mutex *mutex);

/* The rest is for the mock alone. */
typedef struct {
    uint64_t room[6];
} cushim_condition;

/* Call this before the first use, and again in a forked child. */
void cushim_condition_create(cushim_condition *condition);
void cushim_condition_wake_all(cushim_condition *condition);

/* Either may return for no reason. The second gives false once cushim_now_ns has reached the deadline. */
void cushim_condition_wait(cushim_condition *condition, cushim_mutex *mutex);
bool cushim_condition_wait_until(cushim_condition *condition, cushim_mutex *mutex, int64_t deadline_ns);

/* Zeroed, its function has not run yet. */
typedef struct {
    uint64_t room;
} cushim_once;

void cushim_run_once(cushim_once *once, void (*function)(void));
