/* The process that a handle names as its exporter. */
#pragma once

#include <cushim/status.h>

#include "os/identity.h"

/* Fails if a shortage hides part of the identity. A handle with that gap could not show its exporter's death. */
cushim_status cushim_identify_self(const char *call, struct cushim_process *self);

/* A number that tells this moment, in this copy of cushim, from any other. A process's identity is not enough for that:
 * it survives exec, and all copies share it. @p place is the address of any variable of cushim's. */
uint64_t cushim_new_mark(const void *place);

cushim_status cushim_check_same_host(const char *call, const struct cushim_process *self,
                                     const struct cushim_process *exporter);

/* CUSHIM_ERROR_PEER_GONE if the exporter has died. Otherwise @p status, with the message left alone. */
cushim_status cushim_unless_exporter_died(const char *call, const struct cushim_process *exporter,
                                          cushim_status status);
