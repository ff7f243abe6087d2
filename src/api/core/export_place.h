/* Where a buffer or an event keeps the record of its export. Only api/ipc knows what is in the record. */
#pragma once

#include <stdatomic.h>

/* Zeroed, the object has never been exported. */
struct cushim_export_place {
    _Atomic(struct cushim_export *) record;
    void (*withdraw)(struct cushim_export *record); /* set before the record is */
};

/* For an object's last drop, before the driver frees it. */
static inline void cushim_export_withdraw(struct cushim_export_place *place)
{
    struct cushim_export *record = atomic_load_explicit(&place->record, memory_order_acquire);
    if (record)
        place->withdraw(record);
}
