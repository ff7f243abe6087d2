/* What works before there is a context: initialisation, names of errors, and finding entry points. */
#include <errno.h>
#include <stdio.h>

#include "mock/code/module.h"
#include "os/descriptor.h"

static const struct result {
    int number;
    const char *name, *words;
} results[] = {
#define CUSHIM_RESULT(number, name, words) {number, #name, words},
#include "result_codes.inc"
#undef CUSHIM_RESULT
};

static const struct result *find_result(CUresult number)
{
    for (size_t i = 0; i < COUNT(results); i++) {
        if (results[i].number == (int)number)
            return &results[i];
    }
    return NULL;
}

const char *cushim_mock_result_name(CUresult number)
{
    const struct result *result = find_result(number);
    return result ? result->name : NULL;
}

static CUresult describe(CUresult number, bool in_words, const char **text)
{
    ARGUMENT(text);
    *text = NULL;
    const struct result *result = find_result(number);
    ARGUMENT(result && (number != 36 || cushim_mock_state.config.driver_version >= 13000));
    *text = in_words ? result->words : result->name;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGetErrorName(CUresult number, const char **name)
{
    return describe(number, false, name);
}

CUresult cushim_mock_cuGetErrorString(CUresult number, const char **words)
{
    return describe(number, true, words);
}

/* The mock needs none, but a program that is short of them must fail here as it would on a GPU. */
static CUresult open_device_files(void)
{
    enum {
        ENOUGH_TO_RECOVER = 6,
        ENOUGH_TO_SEARCH = 8,
        ENOUGH = 13
    };
    int left = cushim_descriptors_left(ENOUGH);
    if (left < ENOUGH_TO_RECOVER)
        cushim_mock_state.phase = PHASE_RUINED;
    REQUIRE(cushim_mock_state.phase != PHASE_RUINED, CUDA_ERROR_OPERATING_SYSTEM);
    if (left == ENOUGH)
        return CUDA_SUCCESS;
    errno = EMFILE;
    return left < ENOUGH_TO_SEARCH ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_NO_DEVICE;
}

CUresult cushim_mock_cuInit(unsigned flags)
{
    REQUIRE(cushim_mock_state.phase != PHASE_FORKED, CUDA_ERROR_NOT_INITIALIZED);
    REQUIRE(cushim_mock_state.phase != PHASE_EXITED, CUDA_ERROR_DEINITIALIZED);
    ARGUMENT(flags == 0);
    if (cushim_mock_state.config_error[0] || !cushim_mock_load_body_library()) {
        fprintf(stderr, "%s\n", cushim_mock_state.config_error);
        return cushim_mock_log(CUDA_ERROR_INVALID_VALUE, "%s", cushim_mock_state.config_error);
    }
    if (cushim_mock_state.phase == PHASE_READY)
        return CUDA_SUCCESS;
    TRY(open_device_files());
    TRY(cushim_mock_discover_devices());
    cushim_mock_state.phase = PHASE_READY;
    cushim_mock_shut_down_at_exit();
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuDriverGetVersion(int *version)
{
    ARGUMENT(version);
    *version = cushim_mock_state.config.driver_version;
    return CUDA_SUCCESS;
}

static bool is_better(const struct entry *entry, const struct entry *best)
{
    if (!best || entry->per_thread != best->per_thread)
        return !best || entry->per_thread;
    return entry->since > best->since || (entry->since == best->since && strcmp(entry->name, best->name) > 0);
}

CUresult cushim_mock_cuGetProcAddress_v2(const char *symbol, void **function, int version, cuuint64_t flags,
                                         CUdriverProcAddressQueryResult *status)
{
    ARGUMENT(symbol && function &&
             flags <= (CU_GET_PROC_ADDRESS_LEGACY_STREAM | CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
    ARGUMENT(version <= cushim_mock_state.config.driver_version);
    const struct entry *best = NULL;
    bool known = false;
    for (const struct entry *entry = cushim_mock_entries; entry < cushim_mock_entries + ENTRY_COUNT; entry++) {
        if (strcmp(entry->base, symbol) != 0 || !cushim_mock_has_entry(entry))
            continue;
        known = true;
        if ((unsigned)entry->since <= (unsigned)version &&
            (!entry->per_thread || flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) && is_better(entry, best))
            best = entry;
    }
    *function = NULL;
    if (best)
        memcpy(function, &best->function, sizeof *function);
    if (status)
        *status = best    ? CU_GET_PROC_ADDRESS_SUCCESS
                  : known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                          : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuGetProcAddress(const char *symbol, void **function, int version, cuuint64_t flags)
{
    TRY(cushim_mock_cuGetProcAddress_v2(symbol, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cushim_mock_cuProfilerStart(void)
{
    struct context *context;
    return cushim_mock_current(&context);
}

CUresult cushim_mock_cuProfilerStop(void)
{
    return cushim_mock_cuProfilerStart();
}
