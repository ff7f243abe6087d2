/* The ledger tells importers which of a process's exports still exist. The driver cannot: it opens a stale handle onto
 * whatever has since taken that memory's place. Its layout is part of the handle's format, in docs/sharing.md. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CUSHIM_LEDGER_NONE UINT32_MAX

/* Where one export is written down. */
struct cushim_ledger_entry {
    uint32_t ledger, slot; /* either is CUSHIM_LEDGER_NONE where the system gave no room */
    uint64_t stamp;        /* unique in this process, even with no ledger */
};

/* The exporter's side. These never fail, and the caller keeps them from running at the same time. */
struct cushim_ledger_entry cushim_ledger_add(void *event);
void cushim_ledger_remove(const struct cushim_ledger_entry *entry);
void cushim_ledger_close(void);
/* For a forked child, which has none of its parent's ledger. */
void cushim_ledger_forget(void);

enum cushim_ledger_answer {
    CUSHIM_LEDGER_UNREACHABLE, /* the exporter is gone, or is another user's, or is in another IPC namespace */
    CUSHIM_LEDGER_NO_ROOM,     /* this process cannot attach it just now */
    CUSHIM_LEDGER_LISTED,
    CUSHIM_LEDGER_REMOVED
};

/* Whether the export is still there. */
enum cushim_ledger_answer cushim_ledger_look_up(const struct cushim_ledger_entry *entry);

/* What process @p pid passed to cushim_ledger_add, or NULL unless the entry is listed. */
void *cushim_ledger_look_up_event(const struct cushim_ledger_entry *entry, uint32_t pid);

/* One segment of a ledger, kept attached. A look-up in it makes no system call, and works after its exporter's death.
 */
struct cushim_ledger_view {
    const void *slots; /* NULL if the segment is out of reach */
    uint32_t ledger;
};

struct cushim_ledger_view cushim_ledger_view_open(const struct cushim_ledger_entry *entry);
/* An entry in another segment counts as unreachable. */
enum cushim_ledger_answer cushim_ledger_view_look_up(const struct cushim_ledger_view *view,
                                                     const struct cushim_ledger_entry *entry);
void cushim_ledger_view_close(const struct cushim_ledger_view *view);
