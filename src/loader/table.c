#include "loader/table.h"

#include "loader/choice.h"

/* The slots that have been used, for a reset to visit. A fixed list of all slots would link them all into every
 * program. */
static _Atomic(struct cushim_slot *) used_slots;
static atomic_uint reset_count;

static void list_as_used(struct cushim_slot *slot)
{
    if (atomic_exchange(&slot->listed, true))
        return;
    slot->next_used = atomic_load(&used_slots);
    while (!atomic_compare_exchange_weak(&used_slots, &slot->next_used, slot))
        continue;
}

cushim_function cushim_slot_bind(struct cushim_slot *slot)
{
    if (atomic_load(&slot->state) == CUSHIM_SLOT_MISSING)
        return NULL;

    cushim_function function;
    unsigned resets_before;
    /* A change of driver on another thread must not leave this slot bound to the old one. */
    do {
        resets_before = atomic_load(&reset_count);
        bool had_driver = cushim_choice_is_made();
        function = cushim_choice_resolve(slot->name);
        /* With no driver the slot stays unbound, because one may yet come. */
        int state = function ? CUSHIM_SLOT_BOUND : had_driver ? CUSHIM_SLOT_MISSING : CUSHIM_SLOT_UNBOUND;
        list_as_used(slot);
        atomic_store(&slot->function, function ? function : slot->first_call);
        atomic_store(&slot->state, state);
    } while (resets_before != atomic_load(&reset_count));
    return function;
}

void cushim_table_reset(void)
{
    atomic_fetch_add(&reset_count, 1);
    for (struct cushim_slot *slot = atomic_load(&used_slots); slot; slot = slot->next_used) {
        atomic_store(&slot->state, CUSHIM_SLOT_UNBOUND);
        atomic_store(&slot->function, slot->first_call);
    }
}

unsigned cushim_table_resets(void)
{
    return atomic_load(&reset_count);
}
