/* The search for the driver: CUSHIM_DRIVER, the process, the linker's folders and cache, the platforms' folders. */
#pragma once

#include <cushim/driver.h>

struct cushim_found {
    void *library; /* NULL: none */
    bool named;    /* by CUSHIM_DRIVER */
};

/* Call these inside the fork guard. Each tells the visitor of every place that it tries. */
struct cushim_found cushim_search(cushim_place_visitor visit, void *data);
void *cushim_search_path(const char *path, cushim_place_visitor visit, void *data);
