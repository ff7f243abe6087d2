/* usage: bench_calls DROPIN LCUDA [NV_CODEC]. Each is a build of call_loops.c. */
#include <dlfcn.h>

#include "scene.h"

struct loops {
    int (*cheap_calls)(long count);
    int (*launches)(long count, CUfunction kernel, CUstream stream, void **arguments);
};

static struct loops open_loops(const char *path)
{
    struct loops loops;
    int (*prepare)(void);
    void *library = dlopen(path, RTLD_LAZY);
    MUST(!library);
    *(void **)&prepare = dlsym(library, "prepare");
    *(void **)&loops.cheap_calls = dlsym(library, "cheap_calls");
    *(void **)&loops.launches = dlsym(library, "launches");
    MUST(prepare());
    return loops;
}

static double cheap_round(void *loops)
{
    const long count = 20000;
    double start = now();
    MUST(((struct loops *)loops)->cheap_calls(count));
    return (now() - start) / (double)count;
}

static double launch_round(void *loops)
{
    MUST(cuStreamSynchronize(scene.stream));
    double start = now();
    MUST(((struct loops *)loops)->launches(LAUNCHES_A_ROUND, scene.function, scene.stream, scene.arguments));
    return (now() - start) / LAUNCHES_A_ROUND;
}

int main(int count, char **arguments)
{
    MUST(count < 3);
    /* This loads the driver, so the -lcuda build binds to it and not to the stand-in that it was linked with. */
    open_scene();
    struct loops ours = open_loops(arguments[1]);
    for (int i = 2; i < count; i++) {
        struct loops theirs = open_loops(arguments[i]);
        const char *peer = i == 2 ? "-lcuda" : "nv-codec-headers";
        compare(&(struct comparison){"cuCtxGetDevice through the drop-in", peer, 1.02, 400, cheap_round, cheap_round,
                                     &ours, &theirs});
        compare(&(struct comparison){"cuLaunchKernel through the drop-in", peer, 1.02, 400, launch_round, launch_round,
                                     &ours, &theirs});
    }
    close_scene();
    return 0;
}
