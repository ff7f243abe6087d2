// Small right kernels, for the tests of how the mock runs them. Each takes two pointers and a number.
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(int *to, int *from, int number)

__device__ int offset = 40;

KERNEL(store)
{
    to[threadIdx.x] = number;
}

KERNEL(copy)
{
    to[threadIdx.x] = from[threadIdx.x];
}

KERNEL(add_offset)
{
    *to = offset + number;
}

static __device__ void await(volatile int *flag, int value)
{
    while (*flag != value)
        continue;
    __threadfence_system();
}

// from[0] is a flag, and from[1] a message. First tells the host, in to[1], that it has started.
KERNEL(receive)
{
    atomicExch_system(&to[1], 1);
    await(from, number);
    *to = from[1];
}

// Counts its tries where others can see them.
KERNEL(receive_restlessly)
{
    while (*(volatile int *)from != number)
        atomicAdd(&to[1], 1);
    *to = from[1];
}

// Two of these count up to the number in turns. The one whose own counter has the lower address begins.
KERNEL(take_turns)
{
    for (int turn = 1; turn <= number; turn++) {
        await(from, to < from ? turn - 1 : turn);
        atomicExch(to, turn);
    }
}

KERNEL(greet)
{
    printf("thread %d says %s %d\n", threadIdx.x, "hello", number);
}

KERNEL(allocate)
{
    *(void **)to = malloc(number);
}

KERNEL(release)
{
    free(*(void **)from);
}

struct Shape {
    __device__ virtual int corners() const = 0;
};

struct Triangle : Shape {
    __device__ int corners() const override
    {
        return 3;
    }
};

struct Square : Shape {
    __device__ int corners() const override
    {
        return 4;
    }
};

static __device__ __noinline__ int corners_of(const Shape *shape)
{
    return shape->corners();
}

KERNEL(call_virtually)
{
    Triangle triangle;
    Square square;
    to[threadIdx.x] = corners_of(threadIdx.x ? (Shape *)&square : &triangle);
}
