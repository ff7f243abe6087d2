/* Where memory lies, and which GPUs may reach it. */
#pragma once

#include <stdbool.h>

#include "mock/base/check.h"

/* A bit for each device. */
struct access {
    uint64_t readers, writers;
};

/* The host has one NUMA node. Its memory is counted against the first GPU. */
bool cushim_mock_is_host_location(CUmemLocation location);

void cushim_mock_grant(struct access *access, const CUmemAccessDesc *grant);
CUmemAccess_flags cushim_mock_granted(struct access access, int ordinal);
