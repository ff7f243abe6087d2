/* A decoded kernel. Nothing changes it once it is made, so launches can share it. */
#pragma once

#include "ptx/machine/pool.h"
#include "ptx/machine/rows.h"
#include "ptx/outline.h"

/*
 * Addresses. A generic address is a global one, or a window plus an address in another space. No host has memory there.
 *
 * A shared address has the offset that a GPU would use in its low bits. Above them is a tag, which says what variable
 * the address came from, so that running from one variable into the next shows. Above that is 1 + the rank of the block
 * that it is in, or 0 for the thread's own. A kernel parameter's address is tagged likewise.
 */
#define SHARED_WINDOW UINT64_C(0x0100000100000000)
#define LOCAL_WINDOW UINT64_C(0x0100000200000000)
#define PARAM_WINDOW UINT64_C(0x0100000300000000)
#define FUNCTION_WINDOW UINT64_C(0x0100000400000000)

enum {
    SHARED_TAG_SHIFT = 18,
    SHARED_RANK_SHIFT = 27,
    SHARED_TAGS = 1 << (SHARED_RANK_SHIFT - SHARED_TAG_SHIFT),
    RESERVED_SHARED_BYTES = 1024,
    PARAM_TAG_SHIFT = 16,
    FIRST_LOCAL_ADDRESS = 1 << 24,
    LOCAL_ALIGNMENT = 256,
    MAX_LOCAL_BYTES = 512 * 1024, /* for one thread, as on a GPU */
    ALLOCA_BYTES = 16 * 1024      /* for one call of a function that uses alloca */
};

enum {
    TAG_UNKNOWN, /* all of a block's variables */
    TAG_DYNAMIC,
    TAG_RESERVED, /* cooperative groups keep their scratch space here */
    TAG_FIRST_VARIABLE
};

static inline uint64_t window_of(uint64_t address)
{
    return address >> 32 << 32;
}

/** A variable's place in shared, local or parameter memory. */
typedef struct {
    ptx_token name;
    uint32_t offset, size;
} ptx_extent;

typedef struct {
    const ptx_node *node;
    const ptx_instruction *code; /**< NULL if it could not be decoded, which matters only if it is called */
    const char *why_not;
    uint32_t index; /**< among the kernel's functions */
    uint32_t register_bytes;
    uint32_t local_bytes; /**< for each lane. Parameters and results are passed in local memory too. */
    uint32_t alloca_offset, alloca_bytes;
    const ptx_extent *locals; /**< its results, then its parameters, then its variables */
    uint32_t local_count, result_count, param_count;
} ptx_function;

/** A line of a source file. Line 0 stands for none. */
typedef struct {
    uint32_t file, line;
} ptx_line;

typedef enum {
    SITE_LIBRARYS, /**< the source is in a header of CUDA's or the compiler's, or is not known */
    SITE_NEAR,     /**< the same, but the source is the last line of the user's that came before */
    SITE_USERS
} ptx_site_origin;

typedef struct {
    uint32_t ptx_line;
    ptx_site_origin origin;
    ptx_line source;     /**< among inlined calls, the innermost that the user wrote */
    ptx_line inlined_at; /**< in the outermost function */
} ptx_site;

typedef enum {
    CONSTANT_LITERAL,
    CONSTANT_PARAM,        /**< the value is an offset, and the index a size */
    CONSTANT_SIGNED_PARAM, /**< the same, extended with its sign */
    CONSTANT_SHARED,       /**< the value is added to the address of the variable with this index */
    CONSTANT_SPECIAL       /**< the special register with this index */
} ptx_constant_kind;

/** A row that is the same in all threads of a launch. */
typedef struct {
    ptx_constant_kind kind;
    ptx_operand operand;
    uint32_t index;
    uint64_t value;
} ptx_constant;

/** The first constant, which is the guard of an instruction that has none. */
#define ALWAYS ((ptx_operand)(OPERAND_CONSTANT | OPERAND_PREDICATE))

typedef struct ptx_kernel {
    ptx_pool pool;
    const char *name;
    const ptx_outline *outline;
    ptx_function **functions; /**< the first is the kernel itself */
    size_t function_count;
    ptx_function **pointed_to; /**< by node, if the kernel calls through a pointer */
    ptx_constant *constants;
    size_t constant_count;
    uint32_t constant_bytes;
    ptx_site *sites;
    ptx_extent *params, *shared; /**< the second has an entry for each tag, and may have more */
    size_t param_count, shared_count;
} ptx_kernel;
