/* Memory of every kind. A device address is a host address, so one map of the address space serves both. */
#pragma once

#include <stdatomic.h>

#include "mock/base/core.h"

#define BLOCK_SIZE (2 * MIB)
#define ALLOCATION_UNIT ((size_t)512)

/* ---- Ranges of addresses, kept in a tree whose root stands for them all ---- */

struct span {
    uintptr_t start;
    size_t size;
    void *owner;
    struct span *lower, *higher;
};

/* The owner of the first span that overlaps the range, or NULL. */
void *cushim_mock_span_find(const struct span *root, uintptr_t start, size_t size);
void cushim_mock_span_add(struct span **root, struct span *span);
void cushim_mock_span_remove(struct span **root, const struct span *span);

/* ---- Allocations ---- */

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_POOLED,
    MEMORY_GLOBAL, /* a module's variable */
    /* The rest do not come from the heap. */
    MEMORY_REGISTERED,
    MEMORY_MAPPED, /* by cuMemMap */
    MEMORY_IMPORTED,
    MEMORY_EXTERNAL
};

/* A block of the heap, cut into equal slots; or any other memory, as one slot. */
struct region {
    struct span span;
    enum memory_kind kind;
    const struct context *context;
    size_t slot_size, slot_count, in_use;
    size_t never_used; /* the first such slot */
    struct list free_slots;
    struct chain_link among_open;
    uint64_t id;
    int fd; /* -1 until another process needs the block */
    struct memory *slots[];
};

/* A bit for each device. */
struct access {
    uint64_t readers, writers;
};

/* The host has one NUMA node. Its memory is counted against the first GPU. */
bool cushim_mock_is_host_location(CUmemLocation location);
void cushim_mock_grant(struct access *access, const CUmemAccessDesc *grant);
CUmemAccess_flags cushim_mock_granted(struct access access, int ordinal);

struct memory {
    struct object object;
    enum memory_kind kind;
    struct device *device;
    struct region *region;
    uintptr_t start;
    size_t size, guard_size;
    uint64_t id;
    unsigned flags; /* as it was allocated or registered with */
    bool sync_memops, on_host, read_only;
    bool shared; /* another process may see it */
    bool freed;  /* the user has freed it, but queued work or a graph still holds it */
    bool has_free_node;
    bool is_temporary;        /* the graph that allocates it also frees it */
    CUgraph allocating_graph; /* or NULL */
    struct import *import;    /* of memory that cuIpcOpenMemHandle gave */
    unsigned holds;           /* by such work */
    void *source;             /* the handle of its pool, or of the allocation that it maps */
    void *reservation;        /* the handle of the range that it is mapped into */
    struct access access;     /* of mapped memory */
    struct page *pages;       /* of managed memory, once it has had a hint */
    void (*on_destroy)(struct memory *);
};

CUresult cushim_mock_allocate(enum memory_kind kind, size_t size, struct device *device, struct context *context,
                              struct memory **memory);
/* Describes pages that the caller has mapped. Deleting it unmaps them only if it is imported or external. */
struct memory *cushim_mock_adopt(enum memory_kind kind, uintptr_t start, size_t size, struct device *device,
                                 struct context *context);
/* Describes an allocation within another process's block. That is @p region, or if NULL a new one at @p start. */
struct memory *cushim_mock_adopt_import(struct region *region, uintptr_t start, size_t block_size, size_t offset,
                                        size_t size, struct device *device, struct context *context);
bool cushim_mock_has_free_slot(const struct region *region, size_t offset, size_t size);
/* The memory that holds an address, as a call to the driver sees it. */
struct memory *cushim_mock_memory_at(uintptr_t address);
/* The same as a question about a pointer sees it: what a graph allocates is unknown until the graph is launched. */
struct memory *cushim_mock_described_at(uintptr_t address);
/* The same as the GPU sees it, to which memory is there until the stream gets to its free. */
struct memory *cushim_mock_resident_at(uintptr_t address);
const struct region *cushim_mock_region_in(uintptr_t start, size_t size);
/* Whether a GPU may read, or write, this range from the memory on. */
bool cushim_mock_can_reach(const struct memory *memory, uintptr_t address, size_t size, bool write);
bool cushim_mock_is_host_memory(const struct memory *memory);
/* Whether its pages are those of a nameless file. */
bool cushim_mock_is_in_a_file(const struct memory *memory);
bool cushim_mock_host_can_see(uintptr_t address);

bool cushim_mock_charge(struct device *device, size_t size);
void cushim_mock_refund(struct device *device, size_t size);

/* Whether the bytes after it were overwritten. They are put right again. */
bool cushim_mock_was_overrun(const struct memory *memory);
/* A context's memory that was overrun, or NULL. Where there is much memory, this does not look. */
const struct memory *cushim_mock_find_overrun(const struct context *context);

/* ---- Virtual memory ---- */

struct reservation {
    struct object object;
    struct span span;
    size_t spare; /* addresses after it that nothing else can take, but for a reservation that asks for them */
};

struct physical {
    struct object object;
    CUmemAllocationProp properties;
    struct device *charged; /* NULL in a process that imported it */
    size_t size;
    int fd;
    unsigned handles, mappings;
};

const struct reservation *cushim_mock_reservation_at(uintptr_t address);

/* ---- Pools ---- */

void cushim_mock_set_freed(struct memory *memory, bool freed);
void cushim_mock_release_memory(void *handle);
void cushim_mock_free_pooled_now(struct memory *memory);
bool cushim_mock_is_exportable_pool(const void *handle);
void cushim_mock_free_pools(void);

/* ---- Descriptors: nameless files with a label behind their contents ---- */

#define LABELLED_FILE_TAG "cushim-mock"

enum descriptor_kind {
    DESCRIPTOR_ALLOCATION = 1,
    DESCRIPTOR_FOREIGN_MEMORY,
    DESCRIPTOR_BLOCK,
    DESCRIPTOR_POOL,
    DESCRIPTOR_EVENT,
    DESCRIPTOR_BINARY,
    DESCRIPTOR_TIMELINE
};

struct label {
    uint64_t magic, kind, size, device, nonce;
    _Atomic uint64_t promised, reached; /* of an event or a semaphore */
};

int cushim_mock_create_descriptor(enum descriptor_kind kind, size_t size, int physical_device);
bool cushim_mock_read_label(int fd, struct label *label);

/* Both use the 64 bytes of an IPC handle. */
CUresult cushim_mock_export_memory(struct memory *memory, void *handle);
CUresult cushim_mock_import_memory(const void *handle, struct context *context, struct memory **memory);

/* A label, mapped so that processes can count in it. */
struct counter {
    struct label *label;
    unsigned references;
    bool binary;
};

struct counter *cushim_mock_open_counter(int fd);
void cushim_mock_release_counter(struct counter *counter);
void cushim_mock_raise_counter(const struct counter *counter, uint64_t value);

/* ---- Arrays ---- */

struct array {
    struct object object;
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    cushim_mock_surface layout;
    CUmipmappedArray owner; /* of a plain array, the hidden mipmapped array that it is the only level of */
};

/* With a descriptor of -1 the array gets memory of its own; else it lies at the offset, within the limit. */
CUresult cushim_mock_create_mipmap(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels,
                                   int fd, size_t offset, size_t limit);
