/* Descriptors in a host that may have closed its standard ones, or have few left. */
#pragma once

#include <stdbool.h>

enum {
    CUSHIM_LOWEST_DESCRIPTOR = 3,
    CUSHIM_MOST_COUNTED_DESCRIPTORS = 16
};

/* A new descriptor that took the number of a closed standard one would get what the host prints. This gives it another
 * number, close-on-exec. On failure it closes @p fd and gives -1, as it does when given -1. */
int cushim_descriptor_move_up(int fd);

/* A close-on-exec duplicate that has no standard descriptor's number, or -1. */
int cushim_descriptor_duplicate(int fd);

/* How many more the process can open, counting no further than @p most. Call it with cancellation off. */
int cushim_descriptors_left(int most);

/* Whether an errno says that memory or descriptors were short. */
bool cushim_is_shortage(int error);
