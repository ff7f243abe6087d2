/* How library code calls the driver. Names are exact: CU(cuMemAlloc_v2)(&address, size). */
#pragma once

#include "loader/slot.h"

#define CUSHIM_ENTRY(name, ...) extern CUSHIM_HIDDEN struct cushim_slot cushim_slot_##name;
#include "entry_points.inc"
#undef CUSHIM_ENTRY

/* Always safe to call. With no driver the result is 3, and if the driver lacks the symbol it is 36. */
#define CU(name) CUSHIM_SLOT_FUNCTION(name)

/* Whether the driver has the symbol. After the first time this is one load. */
#define CU_HAS(name) cushim_slot_present(&cushim_slot_##name)

static inline bool cushim_slot_present(struct cushim_slot *slot)
{
    int state = atomic_load_explicit(&slot->state, memory_order_acquire);
    return state == CUSHIM_SLOT_UNBOUND ? cushim_slot_bind(slot) != NULL : state == CUSHIM_SLOT_BOUND;
}

/* Makes every slot resolve again at its next use. */
void cushim_table_reset(void);
unsigned cushim_table_resets(void);
