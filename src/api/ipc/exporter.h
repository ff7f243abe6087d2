/* The process that a handle names as its exporter. */
#pragma once

#include <cushim/status.h>

#include "os/identity.h"

/* Fails if a shortage hides part of the identity. A handle with that gap could not show its exporter's death. */
cushim_status cushim_identify_self(const char *call, struct cushim_process *self);

cushim_status cushim_check_same_host(const char *call, const struct cushim_process *self,
                                     const struct cushim_process *exporter);

/* CUSHIM_ERROR_PEER_GONE if the exporter has died. Otherwise @p status, with the message left alone. */
cushim_status cushim_unless_exporter_died(const char *call, const struct cushim_process *exporter,
                                          cushim_status status);
