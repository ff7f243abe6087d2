/* Memory that a graph allocates. */
#pragma once

#include "api/core/checked.h"
#include "base/index.h"

/* A buffer's claim to an address. Once a graph is gone, the driver may give its address to another graph, and the old
 * buffer must then not free it. Zeroed, it claims nothing. */
struct cushim_claim {
    CUdeviceptr address;
    struct cushim_link by_address;
};

/* Takes the address from any older claim. */
void cushim_claim_address(struct cushim_claim *claim, CUdeviceptr address);

bool cushim_claim_holds(const struct cushim_claim *claim);
void cushim_claim_give_up(struct cushim_claim *claim);

/* Makes a graph that is being captured free the memory after all the work that it has so far. No stream is used, since
 * the one that made the memory may have been joined to another, or destroyed. */
cushim_status cushim_free_at_graphs_end(const char *call, CUgraph graph, CUdeviceptr address);
