/* Guessing what a command will do, from the programs that it names. */
#pragma once

#include <stdbool.h>

struct signs {
    bool of_nvrtc; /* it is likely to compile with NVRTC or nvJitLink */
    bool of_valgrind, of_thread_sanitizer;
};

struct signs look_for_signs(char *const *command);
