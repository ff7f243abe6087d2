#include <dlfcn.h>
#include <stdint.h>

#include "os/library.h"

/* dlsym also searches what the library needs, where a name such as "index" or "sync" would find libc's. The paths are
 * compared by address and never read, because ThreadSanitizer cannot see the linker's lock. */
cushim_library_code cushim_library_own_symbol(void *library, const char *name)
{
    Dl_info owner;
    cushim_library_code code = cushim_library_symbol(library, name);
    bool is_own = code && dladdr((void *)(uintptr_t)code, &owner) && owner.dli_fname == cushim_library_path(library);
    return is_own ? code : NULL;
}
