/* cuInit, for the drop-in and the API alike. It is the only call that shows whether a driver suits this host. */
#include <errno.h>

#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/table.h"
#include "os/compiler.h"
#include "os/descriptor.h"
#include "os/driver_files.h"
#include "os/thread.h"

/* The driver needs 13 for one GPU. With 5 or fewer, its cuInit fails for the rest of the process's life. */
enum {
    FEWEST_SAFE_DESCRIPTORS = 8
};

static atomic_uint succeeded_at; /* the table's count of resets at the last success, plus 1 */
static _Atomic(void *) last_library;

static bool would_ruin_the_driver(void)
{
    return cushim_descriptors_left(FEWEST_SAFE_DESCRIPTORS) < FEWEST_SAFE_DESCRIPTORS &&
           CU(cuDeviceGetCount)(&(int){0}) == CUDA_ERROR_NOT_INITIALIZED;
}

/* If any thread has changed the driver, the slots must be reset before this thread goes on. */
static void *bring_slots_up_to_date(void)
{
    void *library = cushim_choice_library(), *last = atomic_load(&last_library);
    if (last && last != library)
        cushim_table_reset();
    atomic_store(&last_library, library);
    return library;
}

static CUresult try_each_driver(unsigned flags)
{
    cushim_function own;
    if (would_ruin_the_driver()) {
        errno = EMFILE;
        return CUDA_ERROR_OPERATING_SYSTEM;
    }
    if (cushim_choice_listed("cuInit", &own) || cushim_choice_has_table())
        return CU(cuInit)(flags);
    for (;;) {
        void *library = bring_slots_up_to_date();
        /* The slot is not used, because another thread may be binding it to the previous library just now. */
        CUSHIM_TYPEOF(cuInit) *init = (CUSHIM_TYPEOF(cuInit) *)cushim_choice_resolve("cuInit");
        if (cushim_choice_library() != library)
            continue;
        errno = 0;
        CUresult result = init ? init(flags) : cushim_absent_init(flags);
        int cause = errno;
        if (cushim_is_shortage(cause) || !cushim_choice_move_past(library, (int)result)) {
            errno = cause;
            return result;
        }
    }
}

bool cushim_init_has_succeeded(void)
{
    return atomic_load(&succeeded_at) == cushim_table_resets() + 1;
}

CUresult cushim_answer_init(unsigned flags)
{
    if (cushim_init_has_succeeded())
        return CU(cuInit)(flags);
    if (!cushim_choice_resolve("cuInit"))
        return cushim_absent_init(flags);
    int cancellation = cushim_cancellation_off();
    CUresult result = try_each_driver(flags);
    if (result == CUDA_SUCCESS && cushim_choice_library())
        cushim_driver_pin_compilers(cushim_choice_library());
    cushim_cancellation_restore(cancellation);
    if (result == CUDA_SUCCESS)
        atomic_store(&succeeded_at, cushim_table_resets() + 1);
    return result;
}
