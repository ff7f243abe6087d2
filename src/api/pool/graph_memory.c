#include "api/pool/graph_memory.h"

#include <stdlib.h>

#include "os/lock.h"

/* Guards the index, and the address of each claim. */
static cushim_mutex lock;
static struct cushim_index claims;

static void remove_claim(struct cushim_claim *claim)
{
    cushim_index_remove(&claims, &claim->by_address);
    claim->address = 0;
}

void cushim_claim_address(struct cushim_claim *claim, CUdeviceptr address)
{
    size_t hash = cushim_hash_number(address);
    cushim_mutex_lock(&lock);
    struct cushim_link *link = cushim_index_first(&claims, hash);
    while (link && CUSHIM_ITEM(link, struct cushim_claim, by_address)->address != address)
        link = cushim_index_next(link);
    if (link)
        remove_claim(CUSHIM_ITEM(link, struct cushim_claim, by_address));
    claim->address = address;
    cushim_index_add(&claims, &claim->by_address, hash);
    cushim_mutex_unlock(&lock);
}

bool cushim_claim_holds(const struct cushim_claim *claim)
{
    cushim_mutex_lock(&lock);
    bool holds = claim->address != 0;
    cushim_mutex_unlock(&lock);
    return holds;
}

void cushim_claim_give_up(struct cushim_claim *claim)
{
    /* The lock may be held by a thread that exists only in the parent, and the child can make no claim. */
    if (cushim_driver_forked())
        return;
    cushim_mutex_lock(&lock);
    if (claim->address)
        remove_claim(claim);
    cushim_mutex_unlock(&lock);
}

/* Leaves the nodes that nothing comes after, at the front. */
static cushim_status keep_last_nodes(const char *call, CUgraphNode *nodes, size_t *count)
{
    cushim_status status = CUSHIM_OK;
    size_t last_count = 0;
    for (size_t i = 0; status == CUSHIM_OK && i < *count; i++) {
        size_t later = 0;
        status = CUSHIM_CALL(call, cuGraphNodeGetDependentNodes, nodes[i], NULL, &later);
        if (later == 0)
            nodes[last_count++] = nodes[i];
    }
    *count = last_count;
    return status;
}

cushim_status cushim_free_at_graphs_end(const char *call, CUgraph graph, CUdeviceptr address)
{
    size_t count = 0;
    cushim_status status = CUSHIM_CALL(call, cuGraphGetNodes, graph, NULL, &count);
    if (status != CUSHIM_OK)
        return status;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    status = nodes ? CUSHIM_CALL(call, cuGraphGetNodes, graph, nodes, &count) : cushim_fail_memory(call);
    if (nodes && status == CUSHIM_OK)
        status = keep_last_nodes(call, nodes, &count);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuGraphAddMemFreeNode, &(CUgraphNode){0}, graph, nodes, count, address);
    free(nodes);
    return status;
}
