#include "api/ipc/ipc.h"

#include <string.h>
#include <unistd.h>

#include "base/cancellation.h"

void cushim_handle_fill(cushim_ipc_handle *handle, const unsigned char bytes[CUSHIM_HANDLE_SIZE])
{
    memcpy(handle->bytes, bytes, sizeof handle->bytes);
    handle->fd = -1;
}

cushim_status cushim_identify_self(const char *call, struct cushim_process *self)
{
    *self = cushim_process_self();
    if (!self->passing_error)
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_SYSTEM,
                       "cannot read this process's identity: %s: free some memory or descriptors, and try again",
                       strerror(self->passing_error));
}

static cushim_status check_host(const char *call, const struct cushim_process *self,
                                const struct cushim_process *exporter)
{
    if (!cushim_process_on_other_host(self, exporter))
        return CUSHIM_OK;
    return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE,
                       "the handle is from another host, or from before this one was restarted: only processes of one "
                       "host can share a GPU's memory and events");
}

cushim_status cushim_import_begin(const char *call, cushim_device *device, const cushim_ipc_handle *handle,
                                  cushim_ipc_kind kind, struct cushim_import *import)
{
    if (!device)
        return cushim_fail_null(call, "the device");
    cushim_status status = cushim_check_not_forked(call);
    if (status == CUSHIM_OK)
        status = cushim_handle_decode_whole(call, handle, &import->fields);
    if (status != CUSHIM_OK)
        return status;
    if (import->fields.kind != kind)
        return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE, "the handle is for %s",
                           kind == CUSHIM_IPC_MEMORY ? "an event, not memory: give it to cushim_event_import"
                                                     : "memory, not an event: give it to cushim_buffer_import");
    struct cushim_process self;
    status = cushim_identify_self(call, &self);
    if (status != CUSHIM_OK)
        return status;
    import->from_self = cushim_process_is_self(&self, &import->fields.exporter);
    import->own_pid = self.pid;
    import->own_pid_namespace = self.pid_namespace;
    return check_host(call, &self, &import->fields.exporter);
}

cushim_status cushim_unless_exporter_died(const char *call, const struct cushim_process *exporter, cushim_status status)
{
    if (!cushim_process_died(exporter))
        return status;
    return cushim_fail(call, CUSHIM_ERROR_PEER_GONE,
                       "the exporter, process %u, has died: get a new handle from a running one. Only "
                       "CUSHIM_MEMORY_SHAREABLE outlives its exporter",
                       (unsigned)exporter->pid);
}

cushim_status cushim_import_fail_stale(const char *call, cushim_ipc_kind kind)
{
    return cushim_fail(call, CUSHIM_ERROR_BAD_HANDLE, "the handle is stale, because its exporter has %s",
                       kind == CUSHIM_IPC_EVENT ? "destroyed the event: keep an event until its imports are gone"
                                                : "freed the memory: keep a buffer until its imports are gone, or use "
                                                  "CUSHIM_MEMORY_SHAREABLE");
}

cushim_status cushim_import_check_still_there(const char *call, const struct cushim_handle_fields *fields)
{
    /* The end of a wrapper says nothing of what it wrapped. */
    enum cushim_ledger_answer answer =
        fields->owned ? cushim_ledger_look_up(&fields->entry) : CUSHIM_LEDGER_UNREACHABLE;
    cushim_status status = answer == CUSHIM_LEDGER_REMOVED   ? cushim_import_fail_stale(call, fields->kind)
                           : answer == CUSHIM_LEDGER_NO_ROOM ? cushim_fail_memory(call)
                                                             : CUSHIM_OK;
    /* Even if it is listed: the driver keeps a dead process's ledger for as long as a child has its descriptors. */
    return cushim_unless_exporter_died(call, &fields->exporter, status);
}

cushim_status cushim_ipc_describe(const cushim_ipc_handle *handle, cushim_ipc_info *info)
{
    if (!info)
        return cushim_fail_null(__func__, "the place for the description");
    memset(info, 0, sizeof *info);
    struct cushim_handle_fields fields;
    cushim_status status = cushim_handle_decode(__func__, handle, &fields);
    if (status != CUSHIM_OK)
        return status;
    info->kind = fields.kind;
    info->size = (size_t)fields.size;
    info->unguarded = !fields.by_descriptor && (!fields.owned || fields.entry.slot == CUSHIM_LEDGER_NONE);
    memcpy(info->uuid, fields.uuid, sizeof info->uuid);
    return CUSHIM_OK;
}

cushim_status cushim_ipc_check(const cushim_ipc_handle *handle)
{
    struct cushim_handle_fields fields;
    cushim_status status = cushim_handle_decode(__func__, handle, &fields);
    if (status != CUSHIM_OK)
        return status;
    struct cushim_process self = cushim_process_self();
    status = check_host(__func__, &self, &fields.exporter);
    return status == CUSHIM_OK ? cushim_unless_exporter_died(__func__, &fields.exporter, CUSHIM_OK) : status;
}

void cushim_ipc_close(cushim_ipc_handle *handle)
{
    if (!handle)
        return;
    int cancellation = cushim_cancellation_off();
    if (handle->has_fd)
        close(handle->fd);
    cushim_cancellation_restore(cancellation);
    memset(handle, 0, sizeof *handle);
}
