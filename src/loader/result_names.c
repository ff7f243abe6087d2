#include <string.h>

#include "loader/answers.h"

static const short codes[] = {
#define CUSHIM_RESULT(code, name, words) code,
#include "result_codes.inc"
#undef CUSHIM_RESULT
};

/* Packed end to end: an array of pointers would cost a relocation each when the program starts. */
static const struct {
#define CUSHIM_RESULT(code, name, words) char name_##code[sizeof #name];
#include "result_codes.inc"
#undef CUSHIM_RESULT
} names = {
#define CUSHIM_RESULT(code, name, words) #name,
#include "result_codes.inc"
#undef CUSHIM_RESULT
};

const char *cushim_result_name(int code)
{
    const char *name = (const char *)&names;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++, name += strlen(name) + 1)
        if (codes[i] == code)
            return name;
    return NULL;
}
