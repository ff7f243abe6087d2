/* cuGetProcAddress takes a base name and a version, while tables and overrides hold exact names. */
#include <string.h>

#include "loader/answers.h"
#include "loader/choice.h"
#include "loader/table.h"

/* "name\0" for each revision of each call that has several, packed end to end, and the driver that introduced each. */
#include "revisions.inc"

static const char *exact_name(const char *base, int version, bool per_thread)
{
    size_t length = strlen(base);
    const char *best = base;
    long best_rank = -1;
    const char *name = (const char *)&revision_names;
    for (size_t i = 0; i < sizeof revision_since / sizeof *revision_since; i++, name += strlen(name) + 1) {
        if (strncmp(name, base, length) != 0 || (name[length] != '\0' && name[length] != '_'))
            continue;
        bool is_per_thread = strstr(name + length, "_pt") != NULL;
        /* A per-thread form, where one is asked for, beats any legacy one. */
        long rank = revision_since[i] + (is_per_thread ? 1L << 16 : 0);
        if (revision_since[i] <= version && (per_thread || !is_per_thread) && rank > best_rank) {
            best = name;
            best_rank = rank;
        } else if (best_rank < 0) {
            best = NULL;
        }
    }
    return best;
}

/* Programs fetch cuGetProcAddress with cuGetProcAddress and use the result from then on, so they must get cushim's
 * version. */
static cushim_function own_proc_address(const char *name)
{
    if (name && strcmp(name, "cuGetProcAddress") == 0)
        return (cushim_function)cushim_answer_proc_address;
    return name && strcmp(name, "cuGetProcAddress_v2") == 0 ? (cushim_function)cushim_answer_proc_address_v2 : NULL;
}

/* Until cuInit has succeeded, the driver may still be replaced. So a program that fetches cuInit gets cushim's version,
 * which can try the next driver. Fetching any function of the driver's own makes the choice final. */
static CUresult amend_drivers_answer(CUresult result, const char *base, void **function, int version)
{
    if (result != CUDA_SUCCESS || !base || !function || !*function || !cushim_choice_library() ||
        cushim_init_has_succeeded())
        return result;
    cushim_function own = strcmp(base, "cuInit") == 0 ? (cushim_function)cushim_answer_init
                                                      : own_proc_address(exact_name(base, version, false));
    if (own)
        memcpy(function, &own, sizeof own);
    else
        cushim_choice_make_final();
    return result;
}

/* True if the program's own table or overrides settle the question. */
static bool answered_by_lists(const char *base, void **function, int version, cuuint64_t flags, bool driver_can_answer)
{
    if (!base || !function || strchr(base, '_') || !cushim_choice_has_lists())
        return false;
    const char *name = exact_name(base, version, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    cushim_function found = NULL;
    bool listed = name && cushim_choice_listed(name, &found);
    cushim_function own = own_proc_address(name);
    if (own)
        found = own;
    else if (!listed && (driver_can_answer || !cushim_choice_has_table()))
        return false;
    memcpy(function, &found, sizeof found);
    return true;
}

CUresult cushim_answer_proc_address(const char *base, void **function, int version, cuuint64_t flags)
{
    if (function)
        *function = NULL;
    if (!answered_by_lists(base, function, version, flags, CU_HAS(cuGetProcAddress)))
        return amend_drivers_answer(CU(cuGetProcAddress)(base, function, version, flags), base, function, version);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cushim_answer_proc_address_v2(const char *base, void **function, int version, cuuint64_t flags,
                                       CUdriverProcAddressQueryResult *status)
{
    /* If the driver has the call, it decides whether a failure clears the output. */
    if (function && !CU_HAS(cuGetProcAddress_v2))
        *function = NULL;
    if (!answered_by_lists(base, function, version, flags, CU_HAS(cuGetProcAddress_v2)))
        return amend_drivers_answer(CU(cuGetProcAddress_v2)(base, function, version, flags, status), base, function,
                                    version);
    if (status)
        *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
