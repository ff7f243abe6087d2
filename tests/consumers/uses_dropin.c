/* Written for -lcuda. Says whether it found a GPU, and fails unless that is what argument 1 expects. */
#include <stdio.h>
#include <string.h>

#include <cuda.h>

int main(int count, char **arguments)
{
    const char *found = cuInit(0) == CUDA_SUCCESS ? "gpu" : "no-gpu";
    puts(found);
    return count != 2 || strcmp(found, arguments[1]) != 0;
}
