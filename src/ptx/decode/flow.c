/*
 * Ordering a function's basic blocks. A warp runs its lowest lanes first, which reconverges them only if each block
 * comes after all that lead to it, and each loop is in one piece. Compilers do not write PTX in that order.
 */
#include "ptx/decode/builder.h"

#include <stdlib.h>

/* Blocks refer to each other by pointer, and NULL is none. */
typedef struct block {
    size_t first, end;      /* its drafts */
    size_t next_edge;       /* the search's place among them */
    uint32_t entered, left; /* when the search did so; 0 if it never reached the block */
    struct block *parent;   /* in the search */
    struct edge *edges_in;
    struct block *loop;      /* the head of the innermost loop that it is in, other than its own */
    struct block *outermost; /* the same for the outermost loop that has been found so far */
    struct block *next_to_visit, *first_member, *next_member;
    size_t placed;
} block;

typedef struct edge {
    block *from;
    struct edge *next;
} edge;

typedef struct {
    ptx_builder *builder;
    ptx_draft *drafts;
    block *blocks, **by_entry, **by_leaving;
    size_t block_count, reached;
} graph;

static void *take(graph *graph, size_t size)
{
    return cushim_ptx_take_from(graph->builder, &graph->builder->current.scratch, size);
}

static bool is_branch(const ptx_draft *draft)
{
    return draft->instruction.flow == FLOW_BRANCH;
}

static bool falls_through(const ptx_draft *draft)
{
    return draft->instruction.guard != ALWAYS || !(is_branch(draft) || draft->ends_path);
}

static void find_blocks(graph *graph)
{
    size_t count = graph->builder->current.drafts.count;
    bool *starts = take(graph, count + 1);
    starts[0] = true;
    for (size_t i = 0; i < count; i++) {
        const ptx_draft *draft = &graph->drafts[i];
        starts[i + 1] |= (is_branch(draft) || draft->ends_path) && !draft->is_in_table;
        starts[is_branch(draft) ? draft->target : 0] = true;
    }
    for (size_t i = 0; i < count; i++)
        graph->block_count += starts[i];
    graph->blocks = take(graph, graph->block_count * sizeof *graph->blocks);
    for (size_t i = 0, number = 0; i < count; i++) {
        if (starts[i])
            graph->blocks[number++] = (block){.first = i, .next_edge = i};
        graph->blocks[number - 1].end = i + 1;
        graph->drafts[i].block = (uint32_t)number - 1;
    }
}

/* Branches come before falling through, so that the search leaves the block which follows last, and it stays next. */
static block *next_successor(graph *graph, block *from)
{
    while (from->next_edge < from->end) {
        const ptx_draft *draft = &graph->drafts[from->next_edge++];
        if (is_branch(draft))
            return &graph->blocks[graph->drafts[draft->target].block];
    }
    return from->next_edge++ == from->end && falls_through(&graph->drafts[from->end - 1]) ? from + 1 : NULL;
}

static void search(graph *graph)
{
    graph->by_entry = take(graph, graph->block_count * sizeof(block *));
    graph->by_leaving = take(graph, graph->block_count * sizeof(block *));
    uint32_t left = 0;
    for (block *at = graph->blocks; at;) {
        if (!at->entered) {
            graph->by_entry[graph->reached] = at;
            at->entered = (uint32_t)++graph->reached;
        }
        block *next = next_successor(graph, at);
        if (!next) {
            graph->by_leaving[left] = at;
            at->left = ++left;
            at = at->parent;
            continue;
        }
        edge *in = take(graph, sizeof *in);
        *in = (edge){at, next->edges_in};
        next->edges_in = in;
        if (!next->entered) {
            next->parent = at;
            at = next;
        }
    }
}

static bool descends_from(const block *lower, const block *upper)
{
    return lower->entered >= upper->entered && lower->left <= upper->left;
}

static block *outermost_of(block *inner)
{
    block *outer = inner;
    while (outer->outermost)
        outer = outer->outermost;
    for (block *next; inner != outer; inner = next) {
        next = inner->outermost;
        inner->outermost = outer;
    }
    return outer;
}

/* A loop is all that leads back to its head from below. Inner loops have been found already, and count as one block. */
static void find_loop(block *head)
{
    head->next_to_visit = NULL;
    for (block *at = head; at; at = at->next_to_visit) {
        for (const edge *in = at->edges_in; in; in = in->next) {
            block *member = outermost_of(in->from);
            if (member == head || !descends_from(member, head))
                continue;
            member->loop = member->outermost = head;
            member->next_to_visit = at->next_to_visit;
            at->next_to_visit = member;
        }
    }
}

/* Each loop's members come right after its head, in the reverse of the order in which the search left them. */
static block **arrange(graph *graph)
{
    block top = {0}, **order = take(graph, (graph->reached + 1) * sizeof(block *));
    for (size_t i = 0; i < graph->reached; i++) {
        block *member = graph->by_leaving[i], *loop = member->loop ? member->loop : &top;
        member->next_member = loop->first_member;
        loop->first_member = member;
    }
    size_t count = 0;
    for (block *at = top.first_member; at;) {
        order[count++] = at;
        if (at->first_member) {
            at = at->first_member;
            continue;
        }
        while (at && !at->next_member)
            at = at->loop;
        at = at ? at->next_member : NULL;
    }
    return order;
}

/* Until the end, a placed branch's target is the number of a block. */
static size_t place(graph *graph, block *const *order, ptx_draft *placed)
{
    size_t count = 0;
    for (; *order; order++) {
        block *at = order[0], *next = order[1];
        at->placed = count;
        for (size_t i = at->first; i < at->end; i++) {
            placed[count] = graph->drafts[i];
            placed[count++].target = is_branch(&graph->drafts[i]) ? graph->drafts[graph->drafts[i].target].block : 0;
        }
        ptx_draft *last = &placed[count - 1];
        bool skips_to_next = is_branch(last) && &graph->blocks[last->target] == next &&
                             (at->end - at->first == 1 || !last[-1].is_in_table);
        if (!falls_through(last)) {
            count -= skips_to_next;
        } else if (at + 1 != next && skips_to_next) {
            last->instruction.guard_flip = (int8_t)~last->instruction.guard_flip;
            last->target = (size_t)(at + 1 - graph->blocks);
        } else if (at + 1 != next) {
            placed[count++] =
                (ptx_draft){.instruction = {.guard = ALWAYS, .site = last->instruction.site, .flow = FLOW_BRANCH},
                            .target = (size_t)(at + 1 - graph->blocks),
                            .block = last->block};
        }
    }
    for (size_t i = 0; i < count; i++)
        placed[i].target = graph->blocks[placed[i].target].placed;
    return count;
}

void cushim_ptx_order_drafts(ptx_builder *builder)
{
    ptx_unfinished *current = &builder->current;
    graph graph = {.builder = builder, .drafts = current->drafts.items};
    find_blocks(&graph);
    search(&graph);
    for (size_t i = graph.reached; i-- > 0;)
        find_loop(graph.by_entry[i]);
    block **order = arrange(&graph);
    ptx_draft *placed = calloc(current->drafts.count + graph.block_count, sizeof *placed);
    cushim_ptx_must(builder, placed || FAIL_NO_MEMORY(&builder->error));
    current->drafts.count = place(&graph, order, placed);
    free(current->drafts.items);
    current->drafts.items = placed;
}
