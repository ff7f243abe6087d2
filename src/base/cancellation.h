/* Keeping pthread_cancel out of a stretch that holds a lock, a descriptor or memory. The driver is not safe against it
 * either: a thread that is cancelled inside cuInit leaves every later call hanging. */
#pragma once

#include <pthread.h>

/* Gives the state to restore. */
static inline int cushim_cancellation_off(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void cushim_cancellation_restore(int state)
{
    pthread_setcancelstate(state, NULL);
}
