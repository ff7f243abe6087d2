#include "api/ipc/import.h"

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
    return cushim_check_same_host(call, &self, &import->fields.exporter);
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
    /* Wrapped memory outlives its wrapper, so the ledger cannot tell whether it is still there. */
    enum cushim_ledger_answer answer =
        fields->owned ? cushim_ledger_look_up(&fields->entry) : CUSHIM_LEDGER_UNREACHABLE;
    cushim_status status = answer == CUSHIM_LEDGER_REMOVED   ? cushim_import_fail_stale(call, fields->kind)
                           : answer == CUSHIM_LEDGER_NO_ROOM ? cushim_fail_memory(call)
                                                             : CUSHIM_OK;
    /* Ask even if the export is listed: a dead process's ledger stays while its child holds the driver's descriptors.
     */
    return cushim_unless_exporter_died(call, &fields->exporter, status);
}
