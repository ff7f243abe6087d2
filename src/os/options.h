/* Reading a command's options: -h, and long ones, up to the first other argument. A process can read only one list. */
#pragma once

#include <stdbool.h>

enum {
    CUSHIM_MOST_OPTIONS = 16,
    CUSHIM_OPTIONS_END = -1,
    CUSHIM_OPTION_LACKS_VALUE = ':' /* any other result that is no option's key stands for an unknown option */
};

struct cushim_option {
    const char *name;
    bool takes_value;
    char key;
};

struct cushim_options {
    int count;
    char **arguments; /* from the command's own name on */
    struct cushim_option known[CUSHIM_MOST_OPTIONS];

    /* Each step sets these. */
    int next; /* the first argument that has not been read */
    const char *value;
    int refused_letter; /* or 0 */
};

/* Gives the next option's key. */
int cushim_options_next(struct cushim_options *options);
