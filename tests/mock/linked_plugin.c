/* A plugin that knows nothing of cushim, and is linked with -lcuda. */
#include <cuda.h>

int plugin_version(void);

int plugin_version(void)
{
    int version = -1;
    cuDriverGetVersion(&version);
    return version;
}
