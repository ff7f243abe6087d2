#include "cli/environment.h"

#include <stdlib.h>

#include "os/process.h"
#include "os/program.h"
#include "os/text.h"

bool set_joined(const char *variable, const char *first, const char *separator, const char *second)
{
    bool both = first && *first && second && *second;
    char *value;
    if (asprintf(&value, "%s%s%s", first ? first : "", both ? separator : "", second ? second : "") < 0)
        return false;
    bool set = cushim_program_set_variable(variable, value);
    free(value);
    return set;
}

bool append_once(const char *variable, const char *separator, const char *addition)
{
    const char *value = getenv(variable);
    return (value && strstr(value, addition)) || set_joined(variable, value, separator, addition);
}

bool put_first_on_library_path(const char *folder)
{
    return set_joined(CUSHIM_LIBRARY_PATH_VARIABLE, folder, CUSHIM_LIBRARY_PATH_SEPARATOR,
                      getenv(CUSHIM_LIBRARY_PATH_VARIABLE));
}

bool remove_library(const char *variable, const char *ending)
{
    const char *list = getenv(variable);
    if (!list || !strstr(list, ending))
        return true;
    char *kept = malloc(strlen(list) + 1);
    if (!kept)
        return false;
    const char *separators = strcmp(variable, CUSHIM_PRELOAD_VARIABLE) == 0 ? ": " : ":";
    size_t size = 0, ending_length = strlen(ending);
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        if (length >= ending_length && memcmp(list + length - ending_length, ending, ending_length) == 0)
            continue;
        if (size)
            kept[size++] = ':';
        memcpy(kept + size, list, length);
        size += length;
    }
    kept[size] = '\0';
    cushim_remove_variable(variable);
    bool set = size == 0 || cushim_program_set_variable(variable, kept);
    free(kept);
    return set;
}
