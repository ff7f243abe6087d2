#include "api/ipc/exporter.h"

#include <string.h>

#include "api/core/failure.h"
#include "os/clock.h"

cushim_status cushim_identify_self(const char *call, struct cushim_process *self)
{
    *self = cushim_process_self();
    if (!self->passing_error)
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                       "cannot read this process's identity: %s: free some memory or descriptors, and try again",
                       strerror(self->passing_error));
}

uint64_t cushim_new_mark(const void *place)
{
    return ((uint64_t)cushim_now_ns() ^ (uintptr_t)place) * 0x9e3779b97f4a7c15U;
}

cushim_status cushim_check_same_host(const char *call, const struct cushim_process *self,
                                     const struct cushim_process *exporter)
{
    if (!cushim_process_on_other_host(self, exporter))
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                       "the handle is from another host, or from before this one was restarted: only processes of one "
                       "host can share a GPU's memory and events");
}

cushim_status cushim_unless_exporter_died(const char *call, const struct cushim_process *exporter, cushim_status status)
{
    if (!cushim_process_died(exporter))
        return status;
    return cushim_fail(call, CUSHIM_ERROR_PEER_GONE,
                       "the exporter, process %u, has died: get a new handle from a running one. Only "
                       "CUSHIM_MEMORY_SHAREABLE can always be imported after that",
                       (unsigned)exporter->pid);
}
