/*
 * cushim-redirect.so, an auditor for glibc's dynamic linker. When a program asks for a library by a name that one of
 * the redirect variables has (see os/program.h), it gets the file that the variable gives.
 *
 * An auditor lives apart from the program, so this calls no library.
 */
#include <link.h>

#include "os/linux/auditor/prefix.h"
#include "os/linux/auditor/static_tls.h"
#include "os/program.h"

/* Each is empty, or NAME=PATH. They are copies, because a program that changes its title overwrites its environment. */
static char redirects[CUSHIM_MOST_REDIRECTS][CUSHIM_REDIRECT_SIZE];

static char **program_arguments, **program_variables;
static bool is_starting = true;

static void remember(char *redirect, const char *value)
{
    for (size_t i = 0; i < CUSHIM_REDIRECT_SIZE; i++)
        if ((redirect[i] = value[i]) == '\0')
            return;
    redirect[0] = '\0';
}

/* The linker calls this at load: see -init in meson.build. It passes what main would get. */
void read_variables(int count, char **arguments, char **variables)
{
    (void)count;
    program_arguments = arguments;
    program_variables = variables;
    for (; *variables; variables++) {
        const char *digit = after(CUSHIM_REDIRECT_VARIABLE, *variables);
        if (digit && *digit >= '0' && *digit < '0' + CUSHIM_MOST_REDIRECTS && digit[1] == '=')
            remember(redirects[*digit - '0'], digit + 2);
    }
}

unsigned la_version(unsigned newest)
{
    return newest < LAV_CURRENT ? newest : LAV_CURRENT;
}

unsigned la_objopen(struct link_map *object, Lmid_t name_space, uintptr_t *cookie) /* NOLINT: link.h fixes the types */
{
    (void)cookie;
    /* The first object is the program, whose own TLS always fits. */
    if (is_starting && name_space == LM_ID_BASE && object->l_prev)
        make_room_for_tls(object, program_arguments, program_variables);
    return 0;
}

/* The linker first says that the libraries are consistent before it runs any constructor. */
void la_activity(uintptr_t *cookie, unsigned activity) /* NOLINT: link.h fixes the types */
{
    (void)cookie;
    if (activity == LA_ACT_CONSISTENT)
        is_starting = false;
}

char *la_objsearch(const char *name, uintptr_t *caller, unsigned step) /* NOLINT: link.h fixes the types */
{
    (void)caller;
    for (size_t i = 0; step == LA_SER_ORIG && i < CUSHIM_MOST_REDIRECTS; i++) {
        const char *rest = after(name, redirects[i]);
        if (rest && *rest == '=')
            return (char *)rest + 1;
    }
    return (char *)name;
}
