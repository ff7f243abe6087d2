#include "mock/base/results.h"

#include "mock/base/size.h"
#include "mock/base/state.h"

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
    ARGUMENT(result && (number != NEEDS_NEWER_DRIVER || cushim_mock_state.config.driver_version >= 13000));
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
