/* The modifiers that say how an access is ordered among threads, and the mode that they become. */
#pragma once

#include "ptx/decode/builder.h"

/** The mode of an instruction that touches memory. */
typedef struct {
    unsigned space : 3, access : 13;
    uint8_t size;  /**< of one element */
    uint8_t count; /**< of elements, plus MODE_SIGNED */
} memory_mode;

enum {
    MODE_SIGNED = 0x80
};

static inline uint32_t pack_mode(memory_mode mode)
{
    return mode.space | mode.access << 3 | mode.size << 16 | (uint32_t)mode.count << 24;
}

static inline memory_mode unpack_mode(uint32_t mode)
{
    return (memory_mode){mode & 7, mode >> 3 & 0x1fff, (uint8_t)(mode >> 16), (uint8_t)(mode >> 24)};
}

/** Takes the semantics and the scope, and gives their ACCESS flags. A weak access has none. */
static inline unsigned take_ordering(ptx_statement *statement)
{
    cushim_ptx_take(statement, ".mmio");
    cushim_ptx_take(statement, ".weak");
    unsigned access = cushim_ptx_take_one_of(statement, ".release .acq_rel ") ? ACCESS_STRONG | ACCESS_RELEASE : 0;
    access |= cushim_ptx_take_one_of(statement, ".relaxed .acquire ") ? ACCESS_STRONG : 0;
    access |= cushim_ptx_take(statement, ".volatile") ? ACCESS_STRONG | ACCESS_VOLATILE : 0;
    return access | (cushim_ptx_take_one_of(statement, ".cta .cluster .gpu .sys ") == 1 ? ACCESS_BLOCK_SCOPE : 0);
}

/** Takes the hints, which have no effect. Gives the number of arguments that they add. */
static inline size_t take_cache_hints(ptx_statement *statement)
{
    while (cushim_ptx_take_one_of(statement, ".nc .ca .cg .cs .lu .cv .wb .wt .unified .L1::evict_normal "
                                             ".L1::evict_unchanged .L1::evict_first .L1::evict_last .L1::no_allocate "
                                             ".L2::evict_normal .L2::evict_first .L2::evict_last .L2::64B .L2::128B "
                                             ".L2::256B "))
        continue;
    return cushim_ptx_take(statement, ".L2::cache_hint");
}

static inline unsigned take_vector(ptx_statement *statement)
{
    return 1u << cushim_ptx_take_one_of(statement, ".v2 .v4 .v8 ");
}
