/* The search for the driver: CUSHIM_DRIVER, the process, the linker's folders and cache, the platforms' folders. */
#pragma once

#include <cushim/driver.h>

struct cushim_found {
    void *library; /* NULL: none */
    bool named;    /* by CUSHIM_DRIVER or by a path */
    bool shortage; /* it ended early for want of memory or descriptors */
};

/* Call these inside the fork guard. Each tells the visitor of every place that it tries. */
struct cushim_found cushim_search(cushim_place_visitor visit, void *data);
struct cushim_found cushim_search_path(const char *path, cushim_place_visitor visit, void *data);

/* The driver to try after a misfit, or NULL. If the host loaded the misfit, no file is opened in its place. */
void *cushim_search_again(void);

/* Whether this process has been seen without a driver, and so cannot have inherited an initialised one. */
bool cushim_search_saw_no_driver(void);
