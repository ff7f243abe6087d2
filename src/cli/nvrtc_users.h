#pragma once

#include <stdbool.h>

/* Whether a command is likely to compile with NVRTC or nvJitLink, and can bear the hook that makes those keep their
 * PTX. The hook upsets ThreadSanitizer and valgrind, so it is not given to every command. */
bool may_use_nvrtc(char *const *command);
