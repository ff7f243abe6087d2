/* Prints what each entry point answers. It is linked once to the drop-in, and once to the stand-in. */
#include <stdint.h>
#include <stdio.h>

#include "base/cuda_all.h"

typedef void any_function(void);
typedef int takes_words(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

int cudbgGetAPIVersion(void);

static const struct {
    const char *name;
    any_function *function;
} entries[] = {
#define CUSHIM_ENTRY(name, ...) {#name, (any_function *)(name)},
#include "entry_points.inc"
    {"cudbgGetAPIVersion", (any_function *)cudbgGetAPIVersion},
};

int main(void)
{
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        printf("%s %d\n", entries[i].name, ((takes_words *)entries[i].function)(0, 0, 0, 0, 0, 0));

    int version = -1;
    printf("version %d, ", (int)cuDriverGetVersion(&version));
    printf("%d\nflags %d\n", version, (int)cuInit(1));
    for (int code = 0; code < 1000; code++) {
        const char *name, *text;
        int named = (int)cuGetErrorName((CUresult)code, &name), told = (int)cuGetErrorString((CUresult)code, &text);
        printf("code %d: %d %s, %d %s\n", code, named, name ? name : "", told, text ? text : "");
    }
    return 0;
}
