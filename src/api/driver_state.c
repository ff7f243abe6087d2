#include "api/driver_state.h"

#include "api/failure.h"
#include "loader/choice.h"
#include "loader/table.h"

enum {
    NOT_ASKED = -1
};

atomic_uint cushim_driver_started_at;
/* A failing cuInit takes over 10 ms each time. */
static atomic_int init_result = NOT_ASKED;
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

static int initialise(void)
{
    /* Marked first: a child forked during cuInit inherits the driver's locks. */
    atomic_store(&cushim_driver_started_at, atomic_load(&cushim_fork_count) + 1);
    int result = CU(cuInit)(0);
    if (result != CUDA_SUCCESS)
        atomic_store(&cushim_driver_started_at, 0);
    atomic_store(&init_result, result);
    return result;
}

cushim_status cushim_driver_start(const char *call)
{
    if (cushim_driver_forked())
        return cushim_fail_forked(call);
    int result = atomic_load(&init_result);
    if (result == NOT_ASKED) {
        if (!cushim_choice_has_driver() && !CU_HAS(cuInit))
            return cushim_fail(call, CUSHIM_ERROR_NO_DRIVER, "%s", cushim_choice_absence());
        if (!cushim_fork_watch())
            return cushim_fail(call, CUSHIM_ERROR_SYSTEM, "there is no memory for a fork handler");
        result = initialise();
    }
    if (result == CUDA_SUCCESS)
        return CUSHIM_OK;
    /* The host initialised the driver, then forked. */
    if (result == CUDA_ERROR_NOT_INITIALIZED)
        return cushim_fail_forked(call);
    cushim_status status = cushim_fail_driver(call, "cuInit", result);
    if (result == CUDA_ERROR_UNKNOWN)
        cushim_fail_append(": the nvidia-uvm kernel module is probably missing, or a suspend broke it: load it again");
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
    atomic_store(&saw_a_device, false);
}

void cushim_driver_forget(void)
{
    cushim_driver_forget_answers();
    atomic_store(&cushim_driver_started_at, 0);
}
