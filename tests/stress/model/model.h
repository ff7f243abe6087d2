/*
 * Random calls from many threads on the same objects, checked against a model.
 *
 * Bytes: each memory has a lane for each worker, which only that worker changes, always in the order of its streams.
 * So the model of a lane needs no lock, while buffers, slices, imports and devices are shared freely.
 *
 * Lifetimes: objects lie on shelves, from which any worker borrows. Whoever lets go of one last destroys it, so the
 * order of destruction is random, and is restricted only where the headers say that it is.
 */
#pragma once

#include <stdatomic.h>

#include "../harness.h"

enum {
    GPUS = 2,
    WORKERS = 6,
    LANE = 256,
    MEMORY_SIZE = WORKERS * LANE,
    MOST_BORROWED = 8,
    /* Device memory, shareable memory, and two buffers of one pool. */
    FOREIGN_MEMORIES = 4
};

struct memory {
    unsigned char bytes[MEMORY_SIZE];
    unsigned to_register[MEMORY_SIZE / sizeof(unsigned)];
    atomic_uint views;
    /* Of device memory that was made here. It must go stale with the last view. */
    cushim_ipc_handle handle;
    bool has_handle;
};

struct view {
    cushim_buffer *buffer;
    struct memory *memory;
    size_t start;
    bool managed, pooled, exportable, read_only;
};

/* What a graph or a user object has reported from the driver's threads, and what it should have. */
struct tally {
    atomic_uint calls, expected;
};

enum shelf {
    DEVICES,
    VIEWS,
    MODULES,
    EVENTS,
    GRAPHS,
    EXTERNALS,
    POOLS,
    SHELVES
};

struct worker;

struct item {
    void (*destroy)(struct worker *, struct item *);
    atomic_uint users;
    int gpu;
    struct item *needs; /* what the headers say must outlive it */
    union {
        cushim_device *device;
        struct view view;
        cushim_module *module;
        struct {
            cushim_pool *pool;
            bool pool_is_shareable;
        };
        struct {
            cushim_event *event;
            bool event_is_exportable;
        };
        struct {
            cushim_graph *graph;
            struct tally *launches, *destructions;
        };
        struct {
            cushim_external *external;
            struct memory *external_memory;
            int fd;
        };
    };
};

struct worker {
    size_t lane;
    uint64_t random;
    cushim_device *devices[GPUS];
    cushim_stream streams[GPUS];
    cushim_event *handovers[GPUS];
    int gpu; /* whose stream has the newest work */
    int sockets[2];
    struct item *borrowed[MOST_BORROWED];
    size_t borrowed_count;
};

/* What a second process has exported. It lives through the whole run. */
extern struct foreign {
    struct memory memories[FOREIGN_MEMORIES];
    cushim_ipc_handle memory_handles[FOREIGN_MEMORIES], event_handle;
} foreign;

/* The version that the mock reports in this round. */
extern int driver_version;

/* verdict.c */

/* Whether the call gave what was wanted. Anything else ends the run, unless a planned fault explains it. */
#define GAVE(call, wanted) gave(call, wanted, __FILE__, __LINE__)
#define WORKED(call) GAVE(call, CUSHIM_OK)
/* Repeats a call that a planned fault has failed. If the failed call had any effect of its own, the model will
 * differ. */
#define INSIST_ON(call, wanted) \
    while (!GAVE(call, wanted)) \
    continue
#define INSIST(call) INSIST_ON(call, CUSHIM_OK)

bool gave(cushim_status status, cushim_status wanted, const char *file, int line);
/* One at a time, while the workers stand still: cushim recovers from a fault by making further calls. 0 for none. */
void plan_driver_fault(unsigned nth, int result);
void print_verdicts(void);

/* shelves.c */

/* NULL if the place that was drawn is empty. The item is the worker's until give_back_all. */
struct item *borrow(struct worker *worker, enum shelf shelf);
void give_back_all(struct worker *worker);
/* Copies the draft onto a random place, and lets go of what was there. */
void shelve(struct worker *worker, enum shelf shelf, struct item draft);
void clear_a_place(struct worker *worker);
void clear_shelves(struct worker *worker);

/* These last until forget_records, which checks the tallies. */
struct memory *new_memory(void);
struct tally *new_tally(void);
void forget_records(void);

/* worker.c */

size_t draw(struct worker *worker, size_t bound);
void start_worker(struct worker *worker);
void stop_worker(struct worker *worker);
void take_a_step(struct worker *worker);

/* The worker's stream on that GPU, made to follow all of the worker's earlier work. */
cushim_stream stream_on(struct worker *worker, int gpu);
void finish_work(struct worker *worker);
/* One from the shelf, or else the worker's own. */
cushim_device *some_device(struct worker *worker, int *gpu);

/* steps_memory.c */

/* Part of the worker's lane in a view. It starts and ends on a word. */
struct range {
    struct item *item;
    cushim_buffer *buffer;
    size_t offset, size;
    unsigned char *model;
    cushim_stream stream;
};
bool draw_range(struct worker *worker, bool to_write, struct range *range);
void check_range(struct worker *worker, const struct range *range);
/* Fills new memory and its model with random bytes. */
void scramble_view(struct worker *worker, int gpu, const struct view *view);
void shelve_view(struct worker *worker, int gpu, struct view view, struct item *needs);

typedef void step(struct worker *);
step create_buffer, slice_buffer, wrap_buffer, write_bytes, read_bytes, fill_bytes, copy_bytes, copy_rows, give_hints,
    overstep_a_buffer;
/* steps_pool.c */
step create_pool, create_pooled_buffer, pass_through_a_temporary, trim_pool;
/* steps_work.c */
step open_device, load_module, read_global, launch_kernel, create_event, use_event, replay_own_work, create_graph,
    launch_graph, lend_an_object;
void destroy_event(struct worker *worker, struct item *item);
/* steps_sharing.c */
step share_buffer, share_event, import_foreign, import_external, map_external, pass_semaphore;
