#include "os/linux/auditor/static_tls.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>

#include "os/linux/auditor/prefix.h"
#include "os/path.h"

#define TUNABLES "GLIBC_TUNABLES="
#define ROOM "glibc.rtld.optional_static_tls="

enum {
    SPARE_BYTES = 1024, /* glibc has at least this much room beyond the tunable's */
    MOST_DIGITS = 20
};

/* In system_call.S. */
long system_call(long number, uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth);

static bool read_at(long file, void *bytes, size_t size, size_t offset)
{
    return system_call(SYS_pread64, (uintptr_t)file, (uintptr_t)bytes, size, offset) == (long)size;
}

static size_t tls_size_in(long file)
{
    static ElfW(Ehdr) header;
    static ElfW(Phdr) segment;
    if (!read_at(file, &header, sizeof header, 0))
        return 0;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (read_at(file, &segment, sizeof segment, header.e_phoff + i * sizeof segment) && segment.p_type == PT_TLS)
            return segment.p_memsz + segment.p_align;
    return 0;
}

/* All of it counts, since the program or another library may refer to it as static. The headers are read from the file,
 * because the linker does not say where it has mapped them. */
static size_t static_tls_of(const struct link_map *library)
{
    long file = system_call(SYS_openat, (uintptr_t)AT_FDCWD, (uintptr_t)library->l_name, O_RDONLY, 0);
    if (file < 0)
        return 0;
    size_t size = tls_size_in(file);
    system_call(SYS_close, (uintptr_t)file, 0, 0, 0);
    return size;
}

/* As in glibc, the last setting wins. */
static size_t room_in(const char *tunables)
{
    size_t room = 0;
    for (; *tunables; tunables++) {
        const char *digit = after(ROOM, tunables);
        if (!digit)
            continue;
        for (room = 0; *digit >= '0' && *digit <= '9'; digit++)
            room = room * 10 + (size_t)(*digit - '0');
    }
    return room;
}

/* If the user ran the linker as a command, its own arguments are gone by now. */
static bool kernel_started_the_linker(char **end_of_variables)
{
    for (const ElfW(auxv_t) *entry = (const void *)(end_of_variables + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_BASE)
            return entry->a_un.a_val != 0;
    return false;
}

static char *append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

static char *append_number(char *end, size_t number)
{
    if (number >= 10)
        end = append_number(end, number / 10);
    return append(end, (char[]){(char)('0' + number % 10), '\0'});
}

static void start_again(char **arguments, char **variables, size_t count, const char *tunables, size_t room)
{
    size_t length = 0;
    while (tunables[length])
        length++;
    char setting[sizeof TUNABLES + length + sizeof ROOM + MOST_DIGITS];
    append_number(append(append(append(setting, TUNABLES), tunables), length ? ":" ROOM : ROOM), room);

    char *changed[count + 2], **end = changed;
    for (; *variables; variables++)
        if (!after(TUNABLES, *variables))
            *end++ = *variables;
    end[0] = setting;
    end[1] = NULL;

    /* The link is resolved, or the process would be named "exe". */
    static const char own_link[] = "/proc/self/exe";
    static char program[CUSHIM_PATH_SIZE];
    if (system_call(SYS_readlinkat, 0, (uintptr_t)own_link, (uintptr_t)program, sizeof program - 1) > 0)
        system_call(SYS_execve, (uintptr_t)program, (uintptr_t)arguments, (uintptr_t)changed, 0);
}

void make_room_for_tls(const struct link_map *library, char **arguments, char **variables)
{
    static size_t needed;
    needed += static_tls_of(library);
    if (needed <= SPARE_BYTES)
        return;
    const char *tunables = "";
    size_t count = 0;
    for (; variables[count]; count++)
        if (after(TUNABLES, variables[count]))
            tunables = after(TUNABLES, variables[count]);
    if (needed > room_in(tunables) + SPARE_BYTES && kernel_started_the_linker(variables + count))
        start_again(arguments, variables, count, tunables, needed);
}
