#include "ptx/machine/quick.h"

#define FOUR_BITS(first) 1u << (first), 2u << (first), 4u << (first), 8u << (first)

const uint32_t cushim_ptx_lane_bits[WARP_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                                   FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

void cushim_ptx_blend(void *restrict row, const void *restrict values, size_t size, ptx_lanes lanes)
{
    if (size == sizeof(uint64_t)) {
        EACH_LANE_IN (lane, lanes)
            memcpy((uint64_t *)row + lane, (const uint64_t *)values + lane, sizeof(uint64_t));
    } else if (!(lanes & (lanes - 1))) {
        memcpy((uint32_t *)row + lowest_lane(lanes), (const uint32_t *)values + lowest_lane(lanes), sizeof(uint32_t));
    } else {
        uint32_t *to = row;
        const uint32_t *from = values;
        EACH_LANE (lane)
            to[lane] ^= (to[lane] ^ from[lane]) & -(uint32_t)((lanes & cushim_ptx_lane_bits[lane]) != 0);
    }
}
