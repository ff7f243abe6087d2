#include "api/compile/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/core/checked.h"

enum {
    MOST_OF_THE_USERS = 10000,
    MOST_OF_CUSHIMS = 2 + CUSHIM_MOST_HEADER_FOLDERS
};

static bool is_option(const char *option, const char *short_name, const char *long_name)
{
    option += strspn(option, " ");
    return strncmp(option, short_name, strlen(short_name)) == 0 || strncmp(option, long_name, strlen(long_name)) == 0;
}

static void add_headers(struct cushim_compile_options *options, const char *folder)
{
    EACH_PACKED (ending, cushim_toolkit_header_endings(folder)) {
        char *option = options->headers[options->header_count++];
        snprintf(option, sizeof *options->headers, "-I%s%s", folder, ending);
        options->list[options->count++] = option;
    }
}

cushim_status cushim_compile_options(const char *call, const struct cushim_nvrtc *nvrtc, const char *const *users,
                                     bool wants_cubin, struct cushim_compile_options **options)
{
    int count = 0;
    bool has_arch = false, has_lines = false;
    for (; users && users[count]; count++) {
        if (count == MOST_OF_THE_USERS)
            return cushim_fail(call, CUSHIM_ERROR_ARGUMENT, "there are more than %d options: end the list with NULL",
                               MOST_OF_THE_USERS);
        has_arch |= is_option(users[count], "-arch", "--gpu-architecture");
        has_lines |= is_option(users[count], "-lineinfo", "--generate-line-info");
    }
    struct cushim_compile_options *made = calloc(1, sizeof *made + (count + MOST_OF_CUSHIMS) * sizeof *made->list);
    if (!made)
        return cushim_fail_memory(call);
    for (; made->count < count; made->count++)
        made->list[made->count] = users[made->count];

    snprintf(made->arch, sizeof made->arch, "-arch=%s_%u", wants_cubin ? "sm" : "compute", nvrtc->arch);
    if (!has_arch)
        made->list[made->count++] = made->arch;
    /* This slows no kernel. It leaves the PTX in a cubin, for the mock, and gives every tool the source's lines. */
    if (!has_lines)
        made->list[made->count++] = "-lineinfo";

    char folder[CUSHIM_PATH_SIZE];
    if (cushim_toolkit_find_headers(nvrtc->library, folder))
        add_headers(made, folder);
    *options = made;
    return CUSHIM_OK;
}
