/* What the mock keeps for each thread. It is not thread-local data: in a library that was opened with dlopen, glibc
 * ends the process if it has no memory for that. */

#include "mock/base/core.h"
#include "os/compiler.h"
#include "os/library.h"
#include "os/thread.h"

static cushim_thread_key key;
static bool has_key;
/* Shared by the threads that could not get their own. Their driver calls fail at once. */
static struct thread_state starved = {.is_starved = true};

/* The host's own destructors may run after this one, and call the driver. The last round is the sanitizers'. */
static void part_with_caller(void *pointer)
{
    struct thread_state *state = pointer;
    if (++state->partings == 3 || !cushim_thread_key_set(key, state))
        free(state);
}

void cushim_mock_prepare_callers(void)
{
    has_key = cushim_thread_key_create(&key, part_with_caller);
}

/* Like the driver, a plugin with the mock in it stays loaded, so that this destructor is there when a thread ends. */
CUSHIM_AT_LOAD(stay_loaded)
{
    const char *path;
    cushim_library_keep_loaded((cushim_library_code)part_with_caller, &path);
}

struct thread_state *cushim_mock_caller(void)
{
    struct thread_state *state = has_key ? cushim_thread_key_get(key) : NULL;
    return state ? state : &starved;
}

void cushim_mock_welcome_caller(void)
{
    if (!has_key || cushim_thread_key_get(key))
        return;
    struct thread_state *state = calloc(1, sizeof *state);
    if (state && !cushim_thread_key_set(key, state))
        free(state);
}
