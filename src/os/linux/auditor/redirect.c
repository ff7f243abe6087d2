/*
 * cushim-redirect.so, an auditor for glibc's dynamic linker. When a program asks for a library by a name that one of
 * the redirect variables has (see os/program.h), it gets the file that the variable gives.
 *
 * An auditor lives apart from the program, so this calls no library.
 */
#include <link.h>
#include <stddef.h>

#include "os/program.h"

/* Each is empty, or NAME=PATH. They are copies, because a program that changes its title overwrites its environment. */
static char redirects[CUSHIM_MOST_REDIRECTS][CUSHIM_REDIRECT_SIZE];

/* What follows the prefix, or NULL if the text does not start with it. */
static const char *after(const char *prefix, const char *text)
{
    while (*prefix && *prefix == *text)
        prefix++, text++;
    return *prefix ? NULL : text;
}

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
    (void)count, (void)arguments;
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
