#include "loader/absence.h"

#include <stdatomic.h>

#include "os/fork.h"
#include "os/linker.h"
#include "os/thread.h"

enum {
    BEING_WRITTEN = 1 << 30,
    QUICKEST_LOAD_NS = 20 * 1000,
    MOST_LOOKS = 64 /* for a driver that the host has loaded, between two searches */
};

static _Atomic int64_t holds_until_ns, last_asked_ns;
static atomic_uint objects_loaded, looks;

/* Static, so that unloading a plugin leaves nothing behind. */
static char reason[CUSHIM_REPORT_SIZE];
static atomic_int users; /* the number of threads reading the reason, plus BEING_WRITTEN */

void cushim_absence_remember(const struct cushim_report *report)
{
    /* If another thread is reading the reason, leave it unchanged. A later search will update it. */
    if (atomic_compare_exchange_strong(&users, &(int){0}, BEING_WRITTEN)) {
        cushim_report_write(report, reason);
        atomic_fetch_sub(&users, BEING_WRITTEN);
    }
    if (!cushim_fork_split_a_load())
        atomic_store(&objects_loaded, cushim_objects_ever_loaded());
    atomic_store(&looks, 0);
    atomic_store(&holds_until_ns, report->shortage ? 0 : cushim_now_ns() + CUSHIM_FAILURE_HOLDS_NS);
}

void cushim_absence_forget(void)
{
    atomic_store(&holds_until_ns, 0);
}

static bool host_has_loaded_a_driver(void)
{
    int guard = cushim_fork_guard_enter();
    bool has = false;
    if (!cushim_fork_split_a_load()) {
        unsigned count = cushim_objects_ever_loaded();
        has = count != atomic_exchange(&objects_loaded, count) && cushim_any_driver_is_loaded();
    }
    cushim_fork_guard_leave(guard);
    return has;
}

bool cushim_absence_still_holds(void)
{
    int64_t now = cushim_now_ns();
    if (now >= atomic_load(&holds_until_ns))
        return false;
    /* Looking for a driver takes the linker's lock, and a child that is forked meanwhile inherits it locked. So a
     * caller that asks in a tight loop must seldom look. */
    bool may_look =
        now - atomic_exchange(&last_asked_ns, now) > QUICKEST_LOAD_NS && atomic_fetch_add(&looks, 1) < MOST_LOOKS;
    if (!may_look || !host_has_loaded_a_driver())
        return true;
    cushim_absence_forget();
    return false;
}

const char *cushim_absence_begin_reading(void)
{
    atomic_fetch_add(&users, 1);
    /* In a child that was forked during the write, the writer does not exist and will never finish. */
    while ((atomic_load(&users) & BEING_WRITTEN) && !cushim_fork_split_a_load())
        cushim_yield();
    return *reason ? reason : "no usable NVIDIA driver";
}

void cushim_absence_end_reading(void)
{
    atomic_fetch_sub(&users, 1);
}
