/* The logic that joins two predicates, such as the .and of a setp. */
#pragma once

#include "ptx/machine/rows.h"

#define JOINS ".and .or .xor "
typedef enum {
    JOIN_NONE,
    JOIN_AND,
    JOIN_OR,
    JOIN_XOR
} join;

static inline ptx_lanes joined(ptx_lanes a, ptx_lanes b, join how)
{
    return how == JOIN_AND ? a & b : how == JOIN_XOR ? a ^ b : a | b;
}
