/* What a handler can ask of the running launch: checked memory, the host, and an end to it all. */
#pragma once

#include "ptx/machine/host.h"
#include "ptx/machine/rows.h"

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONST,
    SPACE_PARAM
} ptx_space;

/** Flags that describe an access. */
enum {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_STRONG = 4,      /**< atomic or volatile: two such accesses never race */
    ACCESS_BLOCK_SCOPE = 8, /**< it is strong only towards its own block */
    ACCESS_SWAP = 16,       /**< a compare-and-swap, whose loop may begin with a plain read */
    ACCESS_RELEASE = 32,
    ACCESS_MAY_BE_UNWRITTEN = 64, /**< a read whose result may well go unused */
    ACCESS_IN_FLIGHT = 128,       /**< a write that has begun, and so races with every access until it is made again */
    ACCESS_VOLATILE = 256,
    ACCESS_LOCKSTEP = 512, /**< a volatile read of an array's data, not of a flag, which races with a volatile write */
    ACCESS_MAY_BE_PADDING = 1024,
    ACCESS_COMPUTED = 2048 /**< a read of which every byte matters */
};

/** The address in two operands that cushim_ptx_bind_address bound: a row, and an offset. */
static inline uint64_t address_of(const ptx_rows *rows, const ptx_operand *operands, unsigned lane)
{
    uint64_t address = lane_of(rows, operands[0], lane) + (uint64_t)(int64_t)(int32_t)operands[1];
    return operands[0] & OPERAND_WIDE ? address : (uint32_t)address;
}

/**
 * Gives the bytes that one lane is about to read or write. @p size is a power of two, and the address must be a
 * multiple of it. If the access is wrong in any way, this ends the launch and does not return.
 */
unsigned char *cushim_ptx_reach(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_space space,
                                uint64_t address, uint32_t size, unsigned access);

const ptx_host *cushim_ptx_host(const ptx_rows *rows);

/** Ends the launch. The report names the kernel, block, thread and line; the text goes on from "thread (1,0,0) ". */
_Noreturn void cushim_ptx_fault(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_verdict verdict,
                                const char *format, ...) CUSHIM_PRINTF(5);
