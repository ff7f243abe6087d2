/* The examples stop at their first failure. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <cushim/cushim.h>

static inline void check(cushim_status status)
{
    if (status == CUSHIM_OK)
        return;
    fprintf(stderr, "%s\n", cushim_error_message());
    exit(EXIT_FAILURE);
}

/* For the examples that mean nothing without a GPU. 77 tells a test runner that they were skipped. */
static inline void require_gpu(unsigned features)
{
    cushim_device_info info;
    if (!cushim_available()) {
        printf("no GPU: %s\n", cushim_error_message());
        exit(77);
    }
    check(cushim_device_describe(0, &info));
    if ((info.features & features) != features) {
        printf("%s, with this driver, cannot run this example\n", info.name);
        exit(77);
    }
}
