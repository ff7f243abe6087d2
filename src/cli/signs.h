/* Guessing what a command will do, from the programs that it names. */
#pragma once

#include <stdbool.h>

struct signs {
    bool of_nvrtc;     /* it is likely to compile with NVRTC or nvJitLink */
    bool of_a_checker; /* valgrind, ThreadSanitizer or LeakSanitizer, which any hook in the linker upsets */
};

struct signs look_for_signs(char *const *command);
