#include <stdlib.h>

#include "os/process.h"

void cushim_remove_variable(const char *name)
{
    unsetenv(name);
}
