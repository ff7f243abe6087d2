/* The driver's log of failed calls. */
#include "../../scene.h"

#if CUDA_VERSION >= 13000

CASE(log_tells_of_a_failed_call)
{
    static char text[25600];
    CUlogIterator position;
    size_t size = sizeof text;
    MUST(cuLogsCurrent(&position, 0));
    SEE(cuLogsDumpToMemory(&position, text, &size, 0));
    VALUE(size > 0);
    SEE(launch(kernel("noop"), 1, 2000, 0, NULL, NULL));
    size = sizeof text;
    SEE(cuLogsDumpToMemory(&position, text, &size, 0));
    VALUE(size > 0);
    SEE(cuLogsCurrent(&position, 1));
}

CASE_ALONE(a_log_that_does_not_fit_overruns_its_buffer)
{
    static char text[25600];
    size_t longest_overrun = 0;
    for (int i = 0; i < 50; i++)
        cuDriverGetVersion(NULL);
    for (size_t room = 1000; room < 1200; room++) {
        memset(text, 0, sizeof text);
        MUST(cuLogsDumpToMemory(NULL, text, &(size_t){room}, 0));
        if (strlen(text) > room + longest_overrun)
            longest_overrun = strlen(text) - room;
    }
    VALUE(longest_overrun > 0);
    VALUE(longest_overrun < 256);
}

#else
SKIP_THIS_FILE
#endif
