/* Prints how long this process took over its first call: one that needs the driver loaded but not initialised, since
 * cuInit would swamp the loading. */
#include <stdio.h>

#include "compare.h"
#include "way.h"

int main(void)
{
    int count;
    now();
    double start = now();
    if (LOAD_DRIVER())
        DRIVER(cuDeviceGetCount)(&count);
    printf("%g\n", now() - start);
    return 0;
}
