/* Needs only cushim's own headers. Says whether it found a GPU, and fails unless that is what argument 1 expects. */
#include <stdio.h>
#include <string.h>

#include <cushim/cushim.h>

int main(int count, char **arguments)
{
    const char *found = cushim_device_count() > 0 ? "gpu" : "no-gpu";
    puts(found);
    return count != 2 || strcmp(found, arguments[1]) != 0;
}
