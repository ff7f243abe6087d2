/* usage: bench_first_call OURS THEIRS. Both are builds of first_call.c; each round is a fresh process. */
#include <stdio.h>

#include <cushim/cushim.h>

#include "compare.h"

static double run_program(void *path)
{
    double seconds = 0;
    FILE *output = popen(path, "r");
    MUST(!output || fscanf(output, "%lg", &seconds) != 1 || pclose(output) != 0);
    return seconds;
}

int main(int count, char **arguments)
{
    MUST(count != 3);
    bool has_driver = cushim_driver_load(NULL) == CUSHIM_OK;
    compare(&(struct comparison){has_driver ? "first call" : "learning that there is no driver", "nv-codec-headers",
                                 has_driver ? 1.05 : 1.0, 300, run_program, run_program, arguments[1], arguments[2]});
    return 0;
}
