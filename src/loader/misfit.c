#include "loader/misfit.h"

#include <stdatomic.h>

#include "loader/answers.h"
#include "os/driver_files.h"

enum {
    MOST_MISFITS = 8
};

static struct {
    _Atomic(void *) library;
    atomic_int init_result;
} misfits[MOST_MISFITS];

static bool shows_a_misfit(void *library, int init_result)
{
    if (init_result == CUDA_ERROR_NO_DEVICE)
        return cushim_driver_is_for_another_platform(library);
    return init_result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH || init_result == CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE;
}

bool cushim_misfit_note(void *library, int init_result)
{
    for (size_t i = 0; i < MOST_MISFITS && shows_a_misfit(library, init_result); i++) {
        void *seen = NULL;
        if (atomic_compare_exchange_strong(&misfits[i].library, &seen, library) || seen == library) {
            atomic_store(&misfits[i].init_result, init_result);
            return true;
        }
    }
    return false;
}

static int init_result_of(const void *library)
{
    for (size_t i = 0; library && i < MOST_MISFITS; i++)
        if (atomic_load(&misfits[i].library) == library)
            return atomic_load(&misfits[i].init_result);
    return CUDA_SUCCESS;
}

bool cushim_misfit_is_known(const void *library)
{
    return init_result_of(library) != CUDA_SUCCESS;
}

bool cushim_misfit_refuse_known(struct cushim_attempt *attempt)
{
    int init_result = init_result_of(attempt->library);
    if (init_result == CUDA_SUCCESS)
        return false;
    attempt->library = NULL;
    cushim_attempt_explain(attempt, "cannot drive this host's GPU: its cuInit gave ", cushim_result_name(init_result));
    return true;
}
