#include "cli/nvrtc_users.h"

#include <stdlib.h>

#include "os/file.h"
#include "os/program.h"
#include "os/text.h"

/* The names of imported functions come early in a program, and searching a huge one would delay its start. */
enum {
    MOST_BYTES_SEARCHED = 16 << 20
};

static bool holds(const char *bytes, size_t size, const char *word)
{
    return memmem(bytes, size, word, strlen(word)) != NULL;
}

static bool shows_use(const char *bytes, size_t size)
{
    const char *newline = memchr(bytes, '\n', size);
    if (newline && strncmp(bytes, "#!", 2) == 0 && holds(bytes, (size_t)(newline - bytes), "python"))
        return true;
    return (holds(bytes, size, "nvrtcCompileProgram") || holds(bytes, size, "nvJitLinkCreate")) &&
           !holds(bytes, size, "libtsan.so");
}

bool may_use_nvrtc(const char *program)
{
    const char *slash = strrchr(program, '/');
    if (strncmp(slash ? slash + 1 : program, "python", strlen("python")) == 0)
        return true;
    int file = cushim_program_open(program);
    if (file < 0)
        return false;
    struct cushim_file_facts facts;
    char *bytes =
        cushim_file_describe(file, &facts) && facts.kind == CUSHIM_FILE_REGULAR ? malloc(MOST_BYTES_SEARCHED) : NULL;
    ptrdiff_t size = bytes ? cushim_file_read(file, bytes, MOST_BYTES_SEARCHED) : 0;
    bool uses = size > 0 && shows_use(bytes, (size_t)size);
    free(bytes);
    cushim_descriptor_close(file);
    return uses;
}
