#include "os/process.h"

#include <stdlib.h>
#include <unistd.h>

uint32_t cushim_process_id(void)
{
    return (uint32_t)getpid();
}

const char *cushim_trusted_variable(const char *name)
{
    return secure_getenv(name);
}
