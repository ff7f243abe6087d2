/** @file How calls report failure. cushim never aborts, prints or exits. */
#ifndef CUSHIM_STATUS_H
#define CUSHIM_STATUS_H

#include "export.h"

CUSHIM_BEGIN_DECLS

/** 0 for success, the driver's own CUresult (above 0), or one of the CUSHIM_ERROR values (below 0). */
typedef int cushim_status;

enum {
    CUSHIM_OK = 0,
    CUSHIM_ERROR_NO_DRIVER = -1,      /**< this host has no driver that can be loaded */
    CUSHIM_ERROR_DRIVER_TOO_OLD = -2, /**< the driver lacks an entry point that the call needs */
    CUSHIM_ERROR_ARGUMENT = -3,       /**< the call was given something that it cannot use */
    CUSHIM_ERROR_UNSUPPORTED = -4,    /**< this GPU, or this kind of object, cannot do that */
    CUSHIM_ERROR_BAD_HANDLE = -5,     /**< an IPC handle is damaged, or is not for this host or GPU */
    CUSHIM_ERROR_PEER_GONE = -6,      /**< the other process has died or hung up */
    CUSHIM_ERROR_TIMEOUT = -7,        /**< the time ran out first */
    CUSHIM_ERROR_FORKED = -8,         /**< this process was forked after the driver was initialised */
    CUSHIM_ERROR_SYSTEM = -9,         /**< the operating system refused: memory, descriptors, files */
    CUSHIM_ERROR_NO_COMPILER = -10    /**< this host has no NVRTC that can be loaded */
};

/** The name of a status, such as "CUDA_ERROR_OUT_OF_MEMORY". Never NULL, and needs no driver. */
CUSHIM_API const char *cushim_status_name(cushim_status status);

/**
 * This thread's last failure: what failed, why, and what to do.
 *
 * Empty until a call fails; a success leaves it as it is. The text is valid until the thread's next cushim call.
 */
CUSHIM_API const char *cushim_error_message(void);

/** The version of the library: 10203 for 1.2.3. */
CUSHIM_API int cushim_version(void);

CUSHIM_END_DECLS

#endif
