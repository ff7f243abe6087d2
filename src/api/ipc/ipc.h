/* What the imports of memory and of events share. */
#pragma once

#include "api/core/device.h"
#include "api/ipc/handle_format.h"

struct cushim_import {
    struct cushim_handle_fields fields;
    bool from_self;
    uint32_t own_pid, own_pid_namespace;
};

/* Fails rather than give less than can be known: a handle would keep the gap, and its exporter's death go unseen. */
cushim_status cushim_identify_self(const char *call, struct cushim_process *self);

/* Every check of a handle that comes before asking after its exporter. */
cushim_status cushim_import_begin(const char *call, cushim_device *device, const cushim_ipc_handle *handle,
                                  cushim_ipc_kind kind, struct cushim_import *import);

/* CUSHIM_ERROR_PEER_GONE if the exporter has died. Otherwise @p status, with the message left alone. */
cushim_status cushim_unless_exporter_died(const char *call, const struct cushim_process *exporter,
                                          cushim_status status);

/* For a handle whose exporter has since destroyed what it stands for. */
cushim_status cushim_import_fail_stale(const char *call, cushim_ipc_kind kind);

/* Refuses another process's handle that is stale, or whose exporter has died. The driver would open either. Ask after
 * the open: what is there then was there for the open. */
cushim_status cushim_import_check_still_there(const char *call, const struct cushim_handle_fields *fields);

/* For a failed cuIpcOpen call. @p import is NULL for one of the driver's own handles. */
cushim_status cushim_import_fail_open(const char *call, cushim_ipc_kind kind, const struct cushim_import *import,
                                      CUresult result);

/* After the driver has refused a handle: CUSHIM_ERROR_BAD_HANDLE if this process cannot see its GPU, else @p status. */
cushim_status cushim_unless_gpu_is_hidden(const char *call, const struct cushim_handle_fields *fields,
                                          cushim_status status);

/* Fills a zeroed handle with bytes that need no descriptor. */
void cushim_handle_fill(cushim_ipc_handle *handle, const unsigned char bytes[CUSHIM_HANDLE_SIZE]);
