#include "api/core/driver_state.h"

#include <errno.h>

#include "api/core/failure.h"
#include "api/core/hints.h"
#include "loader/absence.h"
#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/search.h"
#include "loader/table.h"
#include "os/descriptor.h"
#include "os/fork.h"
#include "os/process.h"
#include "os/thread.h"

enum {
    NOT_ASKED = -1
};

atomic_uint cushim_driver_started_at;
/* cuInit's result, or CUSHIM_ERROR_FORKED. It is remembered because a failing cuInit takes over 10 ms each time. */
static atomic_int init_result = NOT_ASKED;
static _Atomic int64_t failure_holds_until_ns;
/* Whether a successful cuDeviceGetCount proves a start. A table's may succeed even though its cuInit failed. */
static atomic_bool count_shows_a_start;
/* cuInit gave the code for a fork, though there had been none. A child inherits this. */
static atomic_bool failed_unforked;
static atomic_bool saw_a_device;
static atomic_size_t holds;

void cushim_driver_hold(void)
{
    atomic_fetch_add(&holds, 1);
}

void cushim_driver_release(void)
{
    atomic_fetch_sub(&holds, 1);
}

bool cushim_driver_is_held(void)
{
    return atomic_load(&holds) > 0;
}

static bool driver_counts_devices(void)
{
    return CU(cuDeviceGetCount)(&(int){0}) == CUDA_SUCCESS;
}

static bool failure_still_holds(void)
{
    bool host_started_it = atomic_load(&count_shows_a_start) && driver_counts_devices();
    return !host_started_it && cushim_now_ns() < atomic_load(&failure_holds_until_ns);
}

/* The driver gives the same code to a child of a process that had initialised it, and for a GPU that will not start. */
static bool may_have_inherited_the_driver(void)
{
    return !atomic_load(&failed_unforked) && (cushim_choice_has_table() || !cushim_search_saw_no_driver()) &&
           cushim_process_may_be_a_fork();
}

static cushim_status report_start(const char *call, int result)
{
    if (result == CUDA_SUCCESS)
        return CUSHIM_OK;
    return result == CUSHIM_ERROR_FORKED ? cushim_fail_forked(call)
                                         : cushim_fail_with_hint(call, "cuInit", result, cushim_hint_for_init(result));
}

/* Short of descriptors, the driver gives one of three codes, each of which has other causes too. */
static bool lacked_descriptors(int result, int error)
{
    bool may_have =
        result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_OPERATING_SYSTEM || result == CUDA_ERROR_UNKNOWN;
    return error == EMFILE || error == ENFILE ||
           (may_have && cushim_descriptors_left(CUSHIM_MOST_COUNTED_DESCRIPTORS) < CUSHIM_MOST_COUNTED_DESCRIPTORS);
}

static cushim_status fail_to_start(const char *call, int result, int error)
{
    if (lacked_descriptors(result, error))
        return cushim_fail_with_hint(call, "cuInit", result,
                                     "this process is short of descriptors: close some, or raise ulimit -n");
    if (result == CUDA_ERROR_NOT_INITIALIZED && may_have_inherited_the_driver())
        result = CUSHIM_ERROR_FORKED;
    atomic_store(&failed_unforked, result == CUDA_ERROR_NOT_INITIALIZED);
    if (result != CUDA_ERROR_OUT_OF_MEMORY && error != ENOMEM) {
        atomic_store(&count_shows_a_start, !driver_counts_devices());
        atomic_store(&failure_holds_until_ns, cushim_now_ns() + CUSHIM_FAILURE_HOLDS_NS);
        atomic_compare_exchange_strong(&init_result, &(int){NOT_ASKED}, result);
    }
    return report_start(call, result);
}

static cushim_status initialise(const char *call)
{
    cushim_fork_watch();
    /* Record the start before cuInit, because a child that is forked during cuInit inherits the driver's locks. */
    atomic_store(&cushim_driver_started_at, cushim_generation());
    errno = 0;
    int result = (int)cushim_answer_init(0), error = errno;
    if (result == CUDA_SUCCESS)
        atomic_store(&init_result, result);
    else
        atomic_store(&cushim_driver_started_at, 0);
    /* Read the shared result, not this thread's: another thread may have succeeded where this one failed. */
    if (atomic_load(&init_result) != CUDA_SUCCESS)
        return fail_to_start(call, result, error);
    atomic_store(&cushim_driver_started_at, cushim_generation());
    return CUSHIM_OK;
}

static cushim_status fail_no_driver(const char *call)
{
    cushim_fail(call, CUSHIM_ERROR_NO_DRIVER, "%s", cushim_absence_begin_reading());
    cushim_absence_end_reading();
    return CUSHIM_ERROR_NO_DRIVER;
}

cushim_status cushim_driver_start(const char *call)
{
    if (cushim_driver_forked())
        return cushim_fail_forked(call);
    int result = atomic_load(&init_result);
    if (result == CUDA_SUCCESS || (result != NOT_ASKED && failure_still_holds()))
        return report_start(call, result);
    atomic_compare_exchange_strong(&init_result, &result, NOT_ASKED);

    cushim_function own_init;
    if (!cushim_choice_has_driver() && !(cushim_choice_listed("cuInit", &own_init) && own_init))
        return fail_no_driver(call);
    int cancellation = cushim_cancellation_off();
    cushim_status status = initialise(call);
    cushim_cancellation_restore(cancellation);
    return status;
}

static cushim_status find_a_device(const char *call)
{
    cushim_status status = cushim_driver_start(call);
    if (status != CUSHIM_OK || atomic_load(&saw_a_device))
        return status;
    int count = 0;
    CUresult result = CU(cuDeviceGetCount)(&count);
    if (result != CUDA_SUCCESS || count <= 0)
        return cushim_fail_driver(call, "cuDeviceGetCount",
                                  result != CUDA_SUCCESS ? (int)result : CUDA_ERROR_NO_DEVICE);
    atomic_store(&saw_a_device, true);
    return CUSHIM_OK;
}

cushim_status cushim_driver_init(void)
{
    return find_a_device(__func__);
}

bool cushim_available(void)
{
    return find_a_device(__func__) == CUSHIM_OK;
}

void cushim_driver_forget_answers(void)
{
    cushim_table_reset();
    atomic_store(&init_result, NOT_ASKED);
    atomic_store(&failed_unforked, false);
    atomic_store(&saw_a_device, false);
}

void cushim_driver_forget(void)
{
    cushim_driver_forget_answers();
    atomic_store(&cushim_driver_started_at, 0);
}
