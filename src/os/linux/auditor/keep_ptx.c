/*
 * keep-ptx.so, an auditor for glibc's dynamic linker. It makes NVRTC and nvJitLink leave the PTX in their cubins.
 *
 * Neither takes options from the environment, and a preloaded library would miss the callers that use dlsym, as all
 * Python packages do. An auditor lives apart from the program, so this calls no library.
 */
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "os/linux/auditor/prefix.h"

enum {
    MOST_OPTIONS = 1024
};

/* nvrtcCompileProgram and nvJitLinkCreate both have this shape. */
typedef int compiler(void *subject, int count, const char *const *options);

static bool keeps_ptx(const char *option)
{
    return (option[0] == '-' && (option[1] == 'G' || option[1] == 'g') && !option[2]) ||
           after("--device-debug", option) || after("-lineinfo", option) || after("--generate-line-info", option);
}

/* A call with wrong arguments is passed on as it is, for the compiler to refuse. */
static int compile_with_lines(compiler *compile, void *subject, int count, const char *const *options)
{
    const char *longer[MOST_OPTIONS + 1];
    if (count < 0 || count > MOST_OPTIONS || (count && !options))
        return compile(subject, count, options);
    for (int i = 0; i < count; i++) {
        if (!options[i] || keeps_ptx(options[i]))
            return compile(subject, count, options);
        longer[i] = options[i];
    }
    longer[count] = "-lineinfo";
    return compile(subject, count + 1, longer);
}

/* A process may have several releases of each compiler, and each function of theirs needs a wrapper of its own. */
#define EACH_WRAPPER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define NAME_WRAPPER(number) wrapper_##number,
#define DEFINE_WRAPPER(number)                                                                         \
    static int wrapper_##number(void *subject, int count, const char *const *options)                  \
    {                                                                                                  \
        return compile_with_lines((compiler *)atomic_load(&wrapped[number]), subject, count, options); \
    }

static atomic_uintptr_t wrapped[8];
EACH_WRAPPER(DEFINE_WRAPPER)
static compiler *const wrappers[] = {EACH_WRAPPER(NAME_WRAPPER)};

unsigned la_version(unsigned newest)
{
    return newest < LAV_CURRENT ? newest : LAV_CURRENT;
}

unsigned la_objopen(struct link_map *object, Lmid_t name_space, uintptr_t *cookie) /* NOLINT: link.h fixes the types */
{
    (void)name_space, (void)cookie;
    const char *name = object->l_name;
    for (const char *at = name; *at; at++)
        name = *at == '/' ? at + 1 : name;
    return LA_FLG_BINDFROM | (after("libnvrtc", name) || after("libnvJitLink", name) ? LA_FLG_BINDTO : 0);
}

/* NOLINTNEXTLINE: link.h fixes the types */
uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *caller, uintptr_t *owner, unsigned *flags,
                       const char *name)
{
    (void)index, (void)caller, (void)owner, (void)flags;
    if (!after("nvrtcCompileProgram", name) && !after("nvJitLinkCreate", name) && !after("__nvJitLinkCreate", name))
        return symbol->st_value;
    for (size_t i = 0; i < sizeof wrappers / sizeof *wrappers; i++) {
        uintptr_t taken = 0;
        if (atomic_compare_exchange_strong(&wrapped[i], &taken, symbol->st_value) || taken == symbol->st_value)
            return (uintptr_t)wrappers[i];
    }
    return symbol->st_value;
}
