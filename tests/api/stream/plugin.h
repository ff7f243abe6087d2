/* What test_plugin.c asks of plugin.c. */
#pragma once

#include <cushim/cushim.h>

struct plugin_task {
    const cushim_symbol *driver; /* NULL: the real one */
    struct CUctx_st *context;
    cushim_stream stream;
    void *calls;           /* an atomic_int for a callback to raise; NULL for no callback */
    cushim_object *object; /* if not NULL, the callback is the destructor of an object that goes here */
};

struct plugin {
    cushim_status (*work)(const struct plugin_task *task);
};
