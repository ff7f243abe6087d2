/* The hold is for good. Letting go after the callback would take a dlclose on the driver's thread, which deadlocks
 * against a library whose destructor waits for the GPU. */
#include "api/keep_loaded.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

#include "api/failure.h"
#include "loader/fork_guard.h"

struct search {
    uintptr_t address;
    size_t objects_seen;
    const char *library; /* NULL for the program itself, and for code made at run time */
};

static int find_holder(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    bool is_program = search->objects_seen++ == 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->library = is_program ? NULL : object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

cushim_status cushim_keep_loaded(const char *call, void (*function)(void *))
{
    /* Spares a callback that is queued again and again the linker's locks. */
    static atomic_uintptr_t kept[31];
    struct search search = {.address = (uintptr_t)function};
    atomic_uintptr_t *remembered = &kept[search.address % (sizeof kept / sizeof *kept)];
    if (atomic_load(remembered) == search.address)
        return CUSHIM_OK;

    int guard = cushim_fork_guard_enter();
    bool found = dl_iterate_phdr(find_holder, &search) != 0;
    bool held = !search.library || dlopen(search.library, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    cushim_fork_guard_leave(guard);
    if (!held)
        return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                           "the linker will not keep %s loaded, so its function might be gone when the driver calls it",
                           search.library);
    if (found)
        atomic_store(remembered, search.address);
    return CUSHIM_OK;
}
