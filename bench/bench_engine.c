/* Kernels on the mock beside plain C loops, the cost of strict=1, and the memory that a large grid takes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cuda.h>
#include <cushim/cushim.h>
#include <cushim/mock.h>

#include "compare.h"

enum {
    COUNT = 1 << 20,
    SIDE = 256,
    ROUNDS = 9,
    JOBS = 3,
    /* How much the peak of one program varies from run to run. */
    PEAK_NOISE_KB = 256
};

/* They hold small whole numbers, so a sum is exact in any order. */
static float first[COUNT], second[COUNT], expected[COUNT], found[COUNT];

static void saxpy(const float *x, const float *unused, float *y, int n)
{
    (void)unused;
    for (int i = 0; i < n; i++)
        y[i] = 2.5f * x[i] + y[i];
}

static void product(const float *a, const float *b, float *c, int n)
{
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
    }
}

static void reduction(const float *x, const float *unused, float *total, int n)
{
    (void)unused;
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i];
    *total += sum;
}

struct job {
    const char *what, *kernel;
    void (*loop)(const float *, const float *, float *, int);
    int n;
    unsigned grid[2], block[2];
};

static const struct job jobs[JOBS] = {
    {"saxpy", "saxpy", saxpy, COUNT, {COUNT / 256, 1}, {256, 1}},
    {"tiled matrix product", "product", product, SIDE, {SIDE / 16, SIDE / 16}, {16, 16}},
    {"shuffle reduction", "reduction", reduction, COUNT, {COUNT / 256, 1}, {256, 1}},
};

/* Both sides do a job twice, and time the second: the first decodes the kernel and warms the caches. */
static double time_loop(const struct job *job)
{
    memset(expected, 0, sizeof expected);
    job->loop(first, second, expected, job->n);
    double start = now();
    job->loop(first, second, expected, job->n);
    return now() - start;
}

static double time_kernel(const struct job *job, const char *settings)
{
    CUcontext context;
    CUmodule module;
    CUfunction function;
    MUST(!cushim_mock_configure(settings));
    MUST(cushim_driver_use(cushim_mock_symbols()));
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuModuleLoad(&module, KERNELS));
    MUST(cuModuleGetFunction(&function, module, job->kernel));

    CUdeviceptr buffers[3];
    for (int i = 0; i < 3; i++)
        MUST(cuMemAlloc(&buffers[i], sizeof found));
    MUST(cuMemcpyHtoD(buffers[0], first, sizeof first));
    MUST(cuMemcpyHtoD(buffers[1], second, sizeof second));
    MUST(cuMemsetD32(buffers[2], 0, COUNT));

    void *arguments[] = {&buffers[0], &buffers[1], &buffers[2], &(int){job->n}};
    double seconds = 0;
    for (int pass = 0; pass < 2; pass++) {
        double start = now();
        MUST(cuLaunchKernel(function, job->grid[0], job->grid[1], 1, job->block[0], job->block[1], 1, 0, NULL,
                            arguments, NULL));
        MUST(cuCtxSynchronize());
        seconds = now() - start;
    }
    MUST(cuMemcpyDtoH(found, buffers[2], sizeof found));
    return seconds;
}

struct side {
    const struct job *jobs;
    int count;
    const char *settings; /* NULL for the C loops */
};

/* The geometric mean of the times, so that the ratio of two sides is the geometric mean of their ratios. */
static double time_side(void *data)
{
    const struct side *side = data;
    double times = 1;
    for (const struct job *job = side->jobs; job < side->jobs + side->count; job++) {
        double loop = time_loop(job);
        times *= side->settings ? time_kernel(job, side->settings) : loop;
        for (int i = 0; side->settings && i < COUNT; i++)
            MUST(found[i] != expected[i]);
    }
    return pow(times, 1.0 / side->count);
}

static void compare_jobs(const char *suffix, const char *ours, const char *peer, const char *theirs, double reach)
{
    for (int i = 0; i <= JOBS; i++) {
        bool is_mean = i == JOBS;
        const struct job *from = is_mean ? jobs : &jobs[i];
        int count = is_mean ? JOBS : 1;
        char what[100];
        snprintf(what, sizeof what, "%s%s", is_mean ? "geometric mean of the three kernels" : from->what, suffix);
        compare(&(struct comparison){what, peer, is_mean ? reach : 0, ROUNDS, time_side, time_side,
                                     &(struct side){from, count, ours}, &(struct side){from, count, theirs}});
    }
}

/* In a child, since a process's peak never falls. */
static long peak_kilobytes(unsigned blocks, const char *settings)
{
    pid_t child = fork();
    if (child == 0) {
        time_kernel(&(struct job){.kernel = "count_blocks", .grid = {blocks, 1}, .block = {64, 1}}, settings);
        _exit(found[0] != 2.0f * (float)blocks);
    }
    int status;
    struct rusage usage = {0};
    MUST(child < 0 || wait4(child, &status, 0, &usage) != child || status != 0);
    return usage.ru_maxrss;
}

static void compare_peaks(const char *suffix, const char *settings)
{
    printf("{\"what\": \"peak memory for a million blocks%s\", \"peer\": \"a thousand\", \"unit\": \"kB\", "
           "\"ours\": %ld, \"theirs\": %ld, \"most_added\": %d}\n",
           suffix, peak_kilobytes(1000000, settings), peak_kilobytes(1000, settings), PEAK_NOISE_KB);
    fflush(stdout);
}

int main(void)
{
    for (unsigned i = 0; i < COUNT; i++) {
        first[i] = (float)(i * 2654435761u >> 30);
        second[i] = (float)(i % 7) - 3;
    }
    compare_peaks("", "strict=0");
    compare_peaks(", strict", "strict=1");
    compare_jobs("", "strict=0", "a C loop", NULL, 10);
    compare_jobs(", strict", "strict=1", "not strict", "strict=0", 6);
    return 0;
}
