#include "os/options.h"

#include <getopt.h>
#include <stddef.h>

int cushim_options_next(struct cushim_options *options)
{
    struct option table[CUSHIM_MOST_OPTIONS + 1] = {{0}};
    for (size_t i = 0; i < CUSHIM_MOST_OPTIONS; i++) {
        const struct cushim_option *known = &options->known[i];
        table[i] = (struct option){known->name, known->takes_value ? required_argument : no_argument, NULL, known->key};
    }
    int key = getopt_long(options->count, options->arguments, "+:h", table, NULL);
    options->next = optind;
    options->value = optarg;
    options->refused_letter = optopt;
    return key;
}
