/* A libFuzzer target for the check of a library's ELF headers. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/linux/elf_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("library", MFD_CLOEXEC);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    const char *fault = cushim_elf_fault(file, size);
    close(file);
    if (fault && !*fault)
        abort();
    return 0;
}
