/* The buffers and events that this process has exported as the driver's own bytes. */
#pragma once

#include "api/core/device.h"
#include "api/core/export_place.h"
#include "api/ipc/handle_format.h"
#include "base/index.h"

/* Made at an object's first export, and kept until it is destroyed. */
struct cushim_export {
    struct cushim_handle_fields fields; /* the range is that of the whole object */
    unsigned char bytes[CUSHIM_HANDLE_SIZE];
    CUmemoryPool pool; /* NULL unless it is memory of one */
    void *object;
    cushim_references *references; /* the object's */

    unsigned generation;
    struct cushim_link by_stamp, by_raw;
};

/* Completes the first group of fields of @p draft and stores a copy in *place, unless another thread has stored one
 * first. */
cushim_status cushim_export_publish(const char *call, CUdevice gpu, const struct cushim_export *draft, CUevent event,
                                    struct cushim_export_place *place);

/* Finds a live export of this kind with these driver's bytes. Unless @p stamp is 0, that must match too. The caller
 * gets a reference to the exported object. */
const struct cushim_export *cushim_export_find(cushim_ipc_kind kind, const unsigned char *raw, uint64_t stamp);
