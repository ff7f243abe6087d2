/* What the engine is given for a launch, and what it gives back. It knows nothing else of the driver. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** One allocation of global memory. Its address is also its address in this process. */
typedef struct {
    uint64_t start, size;
    bool writable;
    /** Bit n % 8 of byte n / 8 is set once byte n has been written. NULL if all of it counts as written. */
    unsigned char *written;
    bool is_constant; /**< a .const variable */
} ptx_region;

struct ptx_texture;

/** The engine calls these on the launch's thread, each with @p data. */
typedef struct {
    void *data;
    /** The allocation that holds @p address. The answer is kept until the launch ends or the kernel calls free. */
    bool (*find)(void *data, uint64_t address, ptx_region *region);
    /** Says where any address is, to follow "at": "offset 400 of the 400 bytes made by cuMemAlloc (call 7)". */
    void (*describe)(void *data, uint64_t address, char *text, size_t size);
    bool (*find_texture)(void *data, uint64_t handle, bool is_surface, struct ptx_texture *texture);
    /** A kernel's malloc, which gives 0 if the heap is full, and its free, which gives false for any other address. */
    uint64_t (*allocate)(void *data, uint64_t size);
    bool (*release)(void *data, uint64_t address);
    /** The whole text of one printf, or of a failed assert. */
    void (*print)(void *data, bool is_error, const char *text, size_t length);
    /**
     * Every thread is waiting, and some poll memory that only the host or another launch could change. This is called
     * again and again while that lasts, and @p round counts from 0. False makes it a deadlock. @p address is in global
     * memory, or is 0 if no thread polls that.
     */
    bool (*keep_waiting)(void *data, uint64_t round, uint64_t address);
} ptx_host;

typedef struct {
    uint32_t grid[3], block[3]; /**< the grid counts blocks */
    uint32_t cluster[3];        /**< all 0 if the launch has no clusters */
    uint32_t dynamic_shared_bytes;
    uint32_t processors;      /**< %nsmid */
    uint32_t resident_blocks; /**< how many blocks the GPU would hold at once */
    uint64_t serial;          /**< %gridid */
    bool cooperative;
    bool strict;         /**< also look for races, unwritten memory and wrong masks */
    uint64_t turn_limit; /**< unless 0, the warps get this many short turns, and then it is a deadlock */
    const void *params;
    size_t param_bytes;
} ptx_launch;

typedef enum {
    PTX_FINE,
    PTX_CANNOT_RUN, /**< nothing has run, because the kernel has something that the engine lacks */
    PTX_NO_MEMORY,
    PTX_BAD_ADDRESS,
    PTX_MISALIGNED,
    PTX_BAD_INSTRUCTION, /**< an operand that the GPU refuses, such as barrier 16 or a wild function pointer */
    PTX_STACK_OVERFLOW,
    PTX_ASSERTION,
    PTX_TRAP,
    PTX_DEADLOCK,
    /* Only a strict launch ends in one of these. */
    PTX_RACE,
    PTX_UNWRITTEN,
    PTX_BAD_MASK
} ptx_verdict;

typedef struct {
    ptx_verdict verdict;
    char text[2048]; /**< one or more lines, with no newline after the last. It names the kernel. */
} ptx_report;
