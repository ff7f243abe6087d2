#pragma once

#include <stdbool.h>

/* Whether a program, named as for the shell, is likely to compile with NVRTC or nvJitLink, and can bear the hook that
 * makes those keep their PTX. The hook upsets ThreadSanitizer and valgrind, so it is not given to every program. */
bool may_use_nvrtc(const char *program);
