/* Memory that the same user's other processes can read, given its number. It takes no descriptor and no file, and
 * vanishes with the process that made it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed and attached, or NULL where the system gives no room. A forked child does not inherit it. */
void *cushim_segment_create(size_t size, uint32_t *id);

struct cushim_segment_facts {
    size_t size;
    uint32_t creator; /* its process id */
    bool is_attached; /* by any process */
};

/* False if there is no such segment, or this process may not see it. */
bool cushim_segment_describe(uint32_t id, struct cushim_segment_facts *facts);

/* Read-only. On failure it gives NULL and sets errno. */
void *cushim_segment_attach(uint32_t id);
void cushim_segment_detach(const void *address);
