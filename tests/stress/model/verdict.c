/* Telling a failure that a planned fault explains from one that nothing does. */
#include <cushim/mock.h>
#include <stdio.h>

#include "../faults.h"
#include "model.h"

static atomic_bool driver_fault_is_spent;
static atomic_ulong calls, failed_by_libc, failed_by_driver;

static void count(atomic_ulong *counter)
{
    atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

void plan_driver_fault(unsigned nth, int result)
{
    atomic_store(&driver_fault_is_spent, false);
    cushim_mock_fail(NULL, nth, result);
}

bool gave(cushim_status status, cushim_status wanted, const char *file, int line)
{
    count(&calls);
    bool libc_failed = take_libc_fault();
    if (status == wanted)
        return true;
    if (libc_failed && status == CUSHIM_ERROR_SYSTEM)
        count(&failed_by_libc);
    else if (status != CUSHIM_OK && cushim_mock_failed() && !atomic_exchange(&driver_fault_is_spent, true))
        count(&failed_by_driver);
    else
        require_status(status, wanted, file, line);
    return false;
}

void print_verdicts(void)
{
    printf("%lu calls, of which %lu failed through libc and %lu through the driver\n", atomic_load(&calls),
           atomic_load(&failed_by_libc), atomic_load(&failed_by_driver));
}
