/* The libcuda.so.1 that cushim run gives a program on a host with no driver. It takes its answers from the loader's own
 * files, so they are the drop-in's. */
#include <string.h>

#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/slot.h"

/* The loader's search refuses a library that has this function. */
void cushim_stand_in(void)
{
}

/* What those files ask of the rest of the loader. */
bool cushim_choice_is_made(void)
{
    return false;
}

cushim_function cushim_choice_resolve(const char *exact_name)
{
    (void)exact_name;
    return NULL;
}

cushim_function cushim_slot_bind(struct cushim_slot *slot)
{
    (void)slot;
    return NULL;
}

CUSHIM_DEFINE_SLOT(cuGetErrorName, (CUresult code, const char **name), (code, name), cushim_absent_call())
CUSHIM_DEFINE_SLOT(cuGetErrorString, (CUresult code, const char **text), (code, text), cushim_absent_call())

CUresult cuInit(unsigned flags)
{
    return cushim_absent_init(flags);
}

CUresult cuDriverGetVersion(int *version)
{
    return cushim_absent_version(version);
}

CUresult cuGetErrorName(CUresult code, const char **name)
{
    return cushim_answer_error_name(code, name);
}

CUresult cuGetErrorString(CUresult code, const char **text)
{
    return cushim_answer_error_string(code, text);
}

/* The CUDA runtime fetches every function with cuGetProcAddress. If that failed as the drop-in's does, or the version
 * were 0, the runtime would tell the user to update the driver. So the version that it fetches is always new enough for
 * it. It then calls cuInit, and says that there is no device. */
static atomic_int newest_version_asked_for;

static CUresult get_sufficient_version(int *version)
{
    CUresult result = cushim_absent_version(version);
    if (result == CUDA_SUCCESS)
        *version = atomic_load(&newest_version_asked_for);
    return result;
}

static cushim_function function_named(const char *base, int version)
{
    const cushim_symbol answered[] = {
        {"cuInit", (cushim_function)cuInit},
        {"cuDriverGetVersion", (cushim_function)get_sufficient_version},
        {"cuGetErrorName", (cushim_function)cuGetErrorName},
        {"cuGetErrorString", (cushim_function)cuGetErrorString},
        {"cuGetProcAddress",
         version < 12000 ? (cushim_function)cuGetProcAddress : (cushim_function)cuGetProcAddress_v2},
    };
    for (size_t i = 0; i < sizeof answered / sizeof *answered; i++)
        if (strcmp(base, answered[i].name) == 0)
            return answered[i].function;
    /* This serves for any signature, and so for calls that are newer than the headers too. */
    return strncmp(base, "cu", 2) == 0 ? (cushim_function)cushim_absent_call : NULL;
}

CUresult cuGetProcAddress_v2(const char *base, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    (void)flags;
    if (!base || !function)
        return CUDA_ERROR_INVALID_VALUE;
    int newest = atomic_load(&newest_version_asked_for);
    while (newest < version && !atomic_compare_exchange_weak(&newest_version_asked_for, &newest, version))
        continue;
    cushim_function found = function_named(base, version);
    memcpy(function, &found, sizeof found);
    if (status)
        *status = found ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *base, void **function, int version, cuuint64_t flags)
{
    CUresult result = cuGetProcAddress_v2(base, function, version, flags, NULL);
    return result == CUDA_SUCCESS && !*function ? CUDA_ERROR_NOT_FOUND : result;
}

/* Every other entry point refuses. The list has the names above too, so they are renamed, and not exported. */
#define cuInit unused_init
#define cuDriverGetVersion unused_get_version
#define cuGetErrorName unused_get_error_name
#define cuGetErrorString unused_get_error_string
#define cuGetProcAddress unused_get_proc_address
#define cuGetProcAddress_v2 unused_get_proc_address_v2

#define CUSHIM_ENTRY(name, base, since, per_thread, parameters, arguments) \
    CUresult name parameters                                               \
    {                                                                      \
        return cushim_absent_call();                                       \
    }
#include "entry_points.inc"
