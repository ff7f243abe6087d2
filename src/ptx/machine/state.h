/* A launch that is running: its clusters, their blocks, their warps, and the strands that a warp has split into. */
#pragma once

#include <setjmp.h>

#include "ptx/machine/access.h"
#include "ptx/machine/code.h"

enum {
    BARRIERS = 16,
    MAX_WARPS = 32,
    MAX_CALL_DEPTH = 1024,
    SPAN_HINTS = 32
};

typedef struct ptx_machine ptx_machine;
typedef struct ptx_cluster ptx_cluster;
typedef struct ptx_block ptx_block;

/** One call of a function, by some lanes of a warp. */
typedef struct ptx_frame {
    unsigned char *registers, *local;
    const ptx_function *function;
    struct ptx_frame *caller; /**< or, in a spare frame, the next spare one */
    const ptx_instruction *call;
    ptx_lanes lanes; /**< those that have not returned */
    uint32_t depth;
    uint32_t local_address;
    uint32_t alloca_used[WARP_LANES];
} ptx_frame;

typedef enum {
    STRAND_READY,
    STRAND_RESTING,    /**< it was spinning, and so lets the others run until the warp's next turn */
    STRAND_MEETING,    /**< it waits for the lanes of its mask */
    STRAND_CONVERGING, /**< it waits for the whole warp to reach this same instruction */
    STRAND_ARRIVING,   /**< it waits for the whole warp to reach its barrier */
    STRAND_AT_BARRIER,
    STRAND_AT_CLUSTER_BARRIER
} ptx_strand_state;

/** Lanes that run together. If it waits, it does so for the instruction before the next. */
typedef struct {
    const ptx_instruction *next;
    ptx_frame *frame;
    ptx_lanes lanes;
    ptx_strand_state state;
    uint32_t awaited; /**< a mask, or a barrier's number */
} ptx_strand;

typedef struct {
    ptx_rows rows;
    ptx_machine *machine;
    ptx_block *block;
    ptx_strand *running;
    ptx_frame *root;
    bool reshuffled;      /**< a handler has changed the strands */
    bool has_read_a_flag; /**< so its volatile accesses may follow a protocol, even with no fence */
    uint32_t index, strand_count;
    ptx_lanes present, live, at_cluster_barrier;
    int32_t credit;               /**< for loops and calls, in this turn */
    uint64_t polled, polled_last; /**< digests of what this pass of a loop, and the one before, have polled */
    uint64_t digest;              /**< of its whole state, after the last round of a launch that seemed stuck */
    struct ptx_copies *copies;    /**< those that cp.async has begun */
    ptx_strand strands[WARP_LANES];
    uint32_t tid[3][WARP_LANES];
} ptx_warp;

typedef struct {
    uint32_t arrived, waiting; /**< a bit for each warp */
    uint32_t expected;         /**< warps, or 0 for all */
    uint32_t voters, ayes;
} ptx_barrier;

/** Memory that an address lies in, as far as that address may reach. */
typedef struct {
    uint64_t address, size;
    unsigned char *bytes;
    unsigned char *written; /**< see ptx_region */
    uint32_t first_bit;     /**< of written, and its offset in shared memory */
    uint32_t lane_stride;   /**< in local memory */
    ptx_space space;
    bool writable;
    bool is_one_lanes; /**< its size may differ in other lanes */
    ptx_block *owner;  /**< of shared memory */
} ptx_span;

struct ptx_block {
    ptx_cluster *cluster;
    ptx_warp *warps;
    uint32_t ctaid[3], rank;
    uint32_t serial;     /**< counts blocks, cluster by cluster */
    uint32_t live_warps; /**< a bit for each */
    uint32_t runnable;   /**< those that have a strand which is ready or resting */
    uint32_t barriers_in_use;
    unsigned char *shared, *written;
    ptx_span *spans; /**< by tag */
    struct ptx_block_order *order;
    struct ptx_cell *cells;
    ptx_barrier barriers[BARRIERS];
};

/** A launch without clusters has one block in each. */
struct ptx_cluster {
    ptx_block *blocks;
    ptx_cluster *next;
    uint32_t id[3];
    uint32_t live_threads, awaited_threads; /**< the second have not arrived at the cluster's barrier */
    uint64_t synced;                        /**< the time of its last barrier */
};

struct ptx_machine {
    const ptx_kernel *kernel;
    const ptx_launch *launch;
    const ptx_host *host;
    ptx_report *report;
    ptx_pool pool;
    unsigned char *constants;
    ptx_frame **spare_frames; /**< by function */

    uint32_t cluster_shape[3], clusters[3];
    uint32_t cluster_size, thread_count, warp_count, shared_bytes, tag_count;

    bool changed; /**< memory has been written or a thread has ended, since the scheduler last looked */
    bool suspect; /**< nothing has changed for a while */
    bool busy;    /**< a warp has rested without being known to spin */
    bool varied;  /**< a warp has ended a round in a new state */
    bool has_polled;
    bool may_be_waiting; /**< a warp polled in the round before this */
    bool has_spun;       /**< all warps have been seen to spin on plain reads, so long turns would be wasted */
    uint64_t effort;     /**< a measure of the time spent that is the same on every host */
    uint64_t polled_address;
    uint64_t clock;

    struct ptx_order *order; /**< these two are NULL unless the launch is strict */
    struct ptx_shadow *shadow;

    ptx_span hints[SPAN_HINTS]; /**< the allocation that each instruction used last */
    ptx_span scratch;
    uint64_t *workspace; /**< for a cooperative grid's barrier */
    char *text;          /**< that printf is building */
    jmp_buf end;
};

static inline ptx_warp *warp_of(ptx_rows *rows)
{
    return (ptx_warp *)rows;
}

static inline unsigned thread_of(const ptx_warp *warp, unsigned lane)
{
    return warp->index * WARP_LANES + lane;
}

/** Notes that a lane has read what another thread may change. A loop that reads the same twice is spinning. */
static inline void note_poll(ptx_warp *warp, ptx_space space, uint64_t address, uint64_t value)
{
    if (space <= SPACE_GLOBAL && address < SHARED_WINDOW)
        warp->machine->polled_address = address;
    warp->machine->effort++;
    warp->polled = (warp->polled * 31 + address) * 31 + value + 1;
}

/** As memcpy, without a call for the usual sizes. */
static CUSHIM_ALWAYS_INLINE void copy_bytes(void *to, const void *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, size);
}
