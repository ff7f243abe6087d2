/* A doubly linked queue whose links lie inside the items. Removing any item takes constant time, and adding one cannot
 * fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The item of this type whose @p member is the link. */
#define CUSHIM_ITEM(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

/* A zeroed chain is empty, and a zeroed link is in no chain. Each link may be used with only one chain. */
struct chain_link {
    struct chain_link *next, *previous;
};

struct chain {
    struct chain_link *first, *last;
};

static inline bool chain_has(const struct chain *chain, const struct chain_link *link)
{
    return link->previous || chain->first == link;
}

/* If the link is already in the chain, it keeps its place. */
static inline void chain_add(struct chain *chain, struct chain_link *link)
{
    if (chain_has(chain, link))
        return;
    link->previous = chain->last;
    *(chain->last ? &chain->last->next : &chain->first) = link;
    chain->last = link;
}

/* If the link is not in the chain, this does nothing. */
static inline void chain_remove(struct chain *chain, struct chain_link *link)
{
    if (!chain_has(chain, link))
        return;
    *(link->previous ? &link->previous->next : &chain->first) = link->next;
    *(link->next ? &link->next->previous : &chain->last) = link->previous;
    *link = (struct chain_link){0};
}
