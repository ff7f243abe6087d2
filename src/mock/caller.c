/* What the mock keeps for each thread. It is not thread-local data: in a library that was opened with dlopen, glibc
 * ends the process if it has no memory for that. */
#include "core.h"

static pthread_key_t key;
static bool has_key;
/* Shared by the threads that could not get their own. Their driver calls fail at once. */
static struct thread_state starved = {.is_starved = true};

/* The destructor is the C library's, so it is there whatever has been unloaded. */
void cushim_mock_prepare_callers(void)
{
    has_key = pthread_key_create(&key, free) == 0;
}

struct thread_state *cushim_mock_caller(void)
{
    struct thread_state *state = has_key ? pthread_getspecific(key) : NULL;
    return state ? state : &starved;
}

void cushim_mock_welcome_caller(void)
{
    if (!has_key || pthread_getspecific(key))
        return;
    struct thread_state *state = calloc(1, sizeof *state);
    if (state && pthread_setspecific(key, state) != 0)
        free(state);
}
