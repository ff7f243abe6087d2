/* Stands in for NVRTC, and prints the options that it is given. */
#include <stdio.h>

int nvrtcCompileProgram(void *program, int count, const char *const *options);

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    (void)program;
    for (int i = 0; i < count; i++)
        printf("%s ", options[i]);
    puts("compiled");
    return 6;
}
