#include "mock/control/call_names.h"

#include <stdio.h>
#include <string.h>

static size_t length_without_thread_ending(const char *name)
{
    const char *ending = strstr(name, "_pt");
    return ending && (!strcmp(ending, "_ptsz") || !strcmp(ending, "_ptds")) ? (size_t)(ending - name) : strlen(name);
}

bool cushim_mock_name_matches(const char *name, const char *exact, const char *base)
{
    if (!name || !name[0])
        return true;
    size_t length = length_without_thread_ending(name);
    return strncmp(name, exact, length) == 0 &&
           (length == strlen(base) || length == length_without_thread_ending(exact));
}

bool cushim_mock_is_call_name(const char *name)
{
    static const struct {
        const char *exact, *base;
    } calls[] = {
#define CUSHIM_ENTRY(exact, base, ...) {#exact, #base},
#include "entry_points.inc"
#undef CUSHIM_ENTRY
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (cushim_mock_name_matches(name, calls[i].exact, calls[i].base))
            return true;
    }
    return false;
}

bool cushim_mock_check_call_names(struct settings *settings)
{
    for (size_t i = 0; i < settings->failure_count; i++) {
        if (!cushim_mock_is_call_name(settings->failures[i].name)) {
            snprintf(settings->error, sizeof settings->error, "\"fail\" names \"%.95s\", which is no driver call",
                     settings->failures[i].name);
            return false;
        }
    }
    return true;
}
