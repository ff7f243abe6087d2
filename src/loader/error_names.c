#include <string.h>

#include "loader/answers.h"
#include "loader/table.h"

/* Strings packed end to end: an array of pointers would cost a relocation each when the program starts. */
static const short codes[] = {
#define CUSHIM_RESULT(code, name, words) code,
#include "result_codes.inc"
#undef CUSHIM_RESULT
};
static const struct {
#define CUSHIM_RESULT(code, name, words) char name_##code[sizeof #name], words_##code[sizeof(words)];
#include "result_codes.inc"
#undef CUSHIM_RESULT
} texts = {
#define CUSHIM_RESULT(code, name, words) #name, words,
#include "result_codes.inc"
#undef CUSHIM_RESULT
};

static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

const char *cushim_result_name(int code)
{
    const char *name = (const char *)&texts;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++, name = next_text(next_text(name)))
        if (codes[i] == code)
            return name;
    return NULL;
}

static CUresult answer(CUresult (*ask_driver)(CUresult, const char **), CUresult code, const char *own_text,
                       const char **text)
{
    if (!text)
        return CUDA_ERROR_INVALID_VALUE;
    *text = NULL;
    if (ask_driver(code, text) == CUDA_SUCCESS && *text)
        return CUDA_SUCCESS;
    *text = own_text;
    return own_text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cushim_answer_error_name(CUresult code, const char **name)
{
    return answer(CU(cuGetErrorName), code, cushim_result_name((int)code), name);
}

CUresult cushim_answer_error_string(CUresult code, const char **text)
{
    const char *name = cushim_result_name((int)code);
    return answer(CU(cuGetErrorString), code, name ? next_text(name) : NULL, text);
}
