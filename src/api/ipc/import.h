/* What the imports of memory and of events share. */
#pragma once

#include "api/core/device.h"
#include "api/ipc/exporter.h"
#include "api/ipc/handle_format.h"

struct cushim_import {
    struct cushim_handle_fields fields;
    bool from_self;
    uint32_t own_pid, own_pid_namespace;
};

/* Makes every check of a handle, except whether its exporter and its export still exist. */
cushim_status cushim_import_begin(const char *call, cushim_device *device, const cushim_ipc_handle *handle,
                                  cushim_ipc_kind kind, struct cushim_import *import);

/* For a handle whose exporter has since destroyed what it stands for. */
cushim_status cushim_import_fail_stale(const char *call, cushim_ipc_kind kind);

/* Refuses another process's handle that is stale, or whose exporter has died. The driver would open either. Call this
 * after the driver's open: an export that still exists then also existed during the open. */
cushim_status cushim_import_check_still_there(const char *call, const struct cushim_handle_fields *fields);

/* For a failed cuIpcOpen call. @p import is NULL for one of the driver's own handles. */
cushim_status cushim_import_fail_open(const char *call, cushim_ipc_kind kind, const struct cushim_import *import,
                                      CUresult result);

/* After an import of a descriptor: CUSHIM_ERROR_BAD_HANDLE if @p status says that it is the wrong one, else @p status.
 */
cushim_status cushim_import_explain_descriptor(cushim_status status, int fd);

/* After the driver has refused a handle: CUSHIM_ERROR_BAD_HANDLE if this process cannot see its GPU, else @p status. */
cushim_status cushim_unless_gpu_is_hidden(const char *call, const struct cushim_handle_fields *fields,
                                          cushim_status status);
