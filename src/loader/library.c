#include "loader/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "loader/cuda_all.h"
#include "loader/elf_check.h"
#include "loader/loaded_objects.h"
#include "os/compiler.h"

void cushim_attempt_explain(struct cushim_attempt *attempt, const char *reason, const char *detail)
{
    char *end = stpcpy(attempt->reason, reason);
    size_t length = detail ? strnlen(detail, sizeof attempt->reason - 1 - (size_t)(end - attempt->reason)) : 0;
    if (length)
        memcpy(end, detail, length);
    end[length] = '\0';
}

/* The host may be about to call dlerror for its own sake, so no failure is left there. */
static void *look_up(void *library, const char *name)
{
    void *address = dlsym(library, name);
    while (!address && dlerror())
        continue;
    return address;
}

static cushim_function as_function(void *address)
{
    cushim_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static cushim_function function_in(void *library, const char *name)
{
    struct cushim_object_facts owner;
    void *address = look_up(library, name);
    return cushim_object_with_code_at(address, &owner) ? as_function(address) : NULL;
}

static const char *why_not_a_driver(void *library)
{
    CUresult (*get_version)(int *) = (CUresult(*)(int *))function_in(library, "cuDriverGetVersion");
    int version, result = get_version ? (int)get_version(&version) : 0;
    /* Stubs that are older than code 34 give -1. */
    if (result == CUDA_ERROR_STUB_LIBRARY || result == -1)
        return "is the CUDA toolkit's stub, which serves only for linking";
    return get_version || function_in(library, "cuInit") ? NULL : "is not a CUDA driver: it has no cuInit";
}

bool cushim_library_is_initialised(void *library)
{
    CUresult (*get_count)(int *) = (CUresult(*)(int *))function_in(library, "cuDeviceGetCount");
    return get_count && get_count(&(int){0}) == CUDA_SUCCESS;
}

/* glibc does not say why it could not map a library. The margin is for those that the library needs. */
static bool lacks_room_to_map(size_t size)
{
    size += 8 << 20;
    void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room != MAP_FAILED)
        munmap(room, size);
    return room == MAP_FAILED;
}

static void load(const char *path, int flags, struct cushim_attempt *attempt)
{
    errno = 0;
    /* With lazy binding, an import of the driver that nothing defines would end the process at a later call. */
    void *library = dlopen(path, flags | RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        cushim_attempt_explain(attempt, "cannot be loaded: ", dlerror());
        attempt->shortage = cushim_is_shortage(errno) || (attempt->size && lacks_room_to_map(attempt->size));
        dlerror(); /* frees the text */
        return;
    }
    const char *fault = why_not_a_driver(library);
    cushim_attempt_explain(attempt, fault ? fault : "is the driver", NULL);
    /* A stub left loaded would answer every later dlopen of libcuda.so.1 in the process. */
    if (fault)
        dlclose(library);
    else
        attempt->library = library;
}

static const char *file_fault(int file, struct cushim_attempt *attempt)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return "cannot be read";
    if (S_ISDIR(facts.st_mode))
        return "is a folder, not a library";
    if (!S_ISREG(facts.st_mode))
        return "is not a regular file";
    attempt->size = (size_t)facts.st_size;
    return cushim_elf_fault(file, attempt->size);
}

bool cushim_library_check(const char *path, struct cushim_attempt *attempt)
{
    *attempt = (struct cushim_attempt){0};
    /* O_NONBLOCK: a FIFO of that name must not hang the program. */
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    /* In two steps, to tell a dangling link from no file at no cost to the many folders that hold neither. */
    int file = open(path, flags | O_NOFOLLOW);
    bool is_link = file < 0 && errno == ELOOP;
    if (is_link)
        file = open(path, flags);
    int error = errno;
    bool leads_nowhere = file < 0 && (error == ENOENT || error == ENOTDIR);
    attempt->missing = leads_nowhere && !is_link;
    if (leads_nowhere) {
        cushim_attempt_explain(attempt, is_link ? "is a link to a file that does not exist" : "does not exist", NULL);
        return false;
    }
    if (file < 0) {
        cushim_attempt_explain(attempt, "cannot be opened: ", strerror(error));
        attempt->shortage = cushim_is_shortage(error);
        return false;
    }
    errno = 0;
    const char *fault = file_fault(file, attempt);
    attempt->shortage = fault && cushim_is_shortage(errno);
    attempt->dangerous = fault && !cushim_elf_fault_is_harmless(fault);
    close(file);
    if (fault)
        cushim_attempt_explain(attempt, fault, NULL);
    return !fault;
}

void cushim_library_load(const char *path, struct cushim_attempt *attempt)
{
    load(path, 0, attempt);
}

void cushim_library_adopt(const char *path, struct cushim_attempt *attempt)
{
    *attempt = (struct cushim_attempt){0};
    load(path, RTLD_NOLOAD, attempt);
}

/* ThreadSanitizer cannot see the linker's lock, which orders this read after another thread's dlopen. */
CUSHIM_NO_THREAD_SANITIZER const char *cushim_library_path(void *library)
{
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : NULL;
}

bool cushim_library_is_at(void *library, const char *path)
{
    const char *own_path = library ? cushim_library_path(library) : NULL;
    struct stat own, other;
    return own_path && stat(own_path, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

/* Other loaders export variables under the driver's names, and a second libcuda.so.1 is a stub, not a wrapper. */
static bool is_wrapper(const void *address)
{
    struct cushim_object_facts owner;
    return cushim_object_with_code_at(address, &owner) && !owner.is_program && !owner.is_driver && !owner.is_own;
}

cushim_function cushim_library_symbol(void *library, const char *name, bool may_be_wrapped)
{
    void *own = look_up(library, name);
    void *global = own && may_be_wrapped ? look_up(RTLD_DEFAULT, name) : NULL;
    if (global && global != own && !is_wrapper(global))
        global = look_up(RTLD_NEXT, name);
    if (global == own || !is_wrapper(global))
        return as_function(own);
    /* The wrapper will look for the driver with RTLD_NEXT, which sees only the global scope. */
    dlopen(cushim_library_path(library), RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
    return as_function(global);
}
