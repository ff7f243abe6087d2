/* usage: bench_launch [RUNTIME], a build of runtime_launches.cu. */
#include <dlfcn.h>
#include <pthread.h>

#include "scene.h"

enum {
    THREADS = 8
};

typedef void (*launcher)(cushim_stream stream);

static int (*runtime_launches)(int count, CUstream stream, CUdeviceptr target);

static void checked(cushim_stream stream)
{
    cushim_launch_config config = {.grid.x = 1, .block.x = 1, .stream = stream};
    for (int i = 0; i < LAUNCHES_A_ROUND; i++)
        MUST(CUSHIM_LAUNCH(scene.kernel, &config, scene.target, scene.index, scene.value));
}

static void raw(cushim_stream stream)
{
    for (int i = 0; i < LAUNCHES_A_ROUND; i++)
        MUST(cuLaunchKernel(scene.function, 1, 1, 1, 1, 1, 1, 0, stream, scene.arguments, NULL));
}

static void through_the_runtime(cushim_stream stream)
{
    MUST(runtime_launches(LAUNCHES_A_ROUND, stream, scene.address));
}

static double time_launches(launcher launch, cushim_stream stream)
{
    double start = now();
    launch(stream);
    double seconds = now() - start;
    MUST(cuStreamSynchronize(stream));
    return seconds / LAUNCHES_A_ROUND;
}

static double one_thread_round(void *launch)
{
    return time_launches(*(launcher *)launch, scene.stream);
}

static struct {
    pthread_barrier_t start, end;
    launcher launch; /* NULL tells the threads to exit */
    double seconds[THREADS];
} crew;

static void *work(void *seconds)
{
    cushim_stream stream;
    MUST(cuCtxSetCurrent(cushim_device_native(scene.device)));
    MUST(cushim_stream_create(scene.device, NULL, &stream));
    for (pthread_barrier_wait(&crew.start); crew.launch; pthread_barrier_wait(&crew.start)) {
        *(double *)seconds = time_launches(crew.launch, stream);
        pthread_barrier_wait(&crew.end);
    }
    MUST(cushim_stream_destroy(scene.device, stream));
    return NULL;
}

static double crew_round(void *launch)
{
    crew.launch = *(launcher *)launch;
    pthread_barrier_wait(&crew.start);
    pthread_barrier_wait(&crew.end);
    double sum = 0;
    for (int i = 0; i < THREADS; i++)
        sum += crew.seconds[i];
    return sum / THREADS;
}

static void compare_from_threads(launcher *ours, launcher *theirs)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&crew.start, NULL, THREADS + 1);
    pthread_barrier_init(&crew.end, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, work, &crew.seconds[i]));
    compare(
        &(struct comparison){"cushim_launch from 8 threads", "raw", 1.05, 200, crew_round, crew_round, ours, theirs});
    crew.launch = NULL;
    pthread_barrier_wait(&crew.start);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **arguments)
{
    open_scene();
    launcher ours = checked, theirs = raw, runtime = through_the_runtime;
    compare(
        &(struct comparison){"cushim_launch", "raw", 1.03, 1000, one_thread_round, one_thread_round, &ours, &theirs});
    compare_from_threads(&ours, &theirs);
    if (count > 1) {
        void *library = dlopen(arguments[1], RTLD_NOW);
        MUST(!library);
        *(void **)&runtime_launches = dlsym(library, "runtime_launches");
        compare(&(struct comparison){"cushim_launch", "the CUDA runtime", 1.0, 1000, one_thread_round, one_thread_round,
                                     &ours, &runtime});
    }
    close_scene();
    return 0;
}
