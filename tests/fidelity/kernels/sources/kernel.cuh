/* What every kernel here shares. ../README.md explains the launch strings. */
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long s64;

#define KERNEL(name, launch) extern "C" __global__ void name(const u32 *in, u32 *out)
#define KERNEL_WITH(name, launch, attribute) extern "C" __global__ void attribute name(const u32 *in, u32 *out)
#define KERNEL_TAKING(name, launch, parameter) extern "C" __global__ void name(const u32 *in, u32 *out, parameter)
#define INLINE static __device__ __forceinline__
#define CALLED static __device__ __noinline__

constexpr u32 ALL = 0xffffffff;

INLINE u32 block_threads()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

INLINE u32 grid_threads()
{
    return gridDim.x * gridDim.y * gridDim.z * block_threads();
}

INLINE u32 id()
{
    u32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    return block * block_threads() + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

INLINE u32 lane()
{
    return id() % 32;
}

INLINE u64 wide(const u32 *in, u32 index)
{
    return reinterpret_cast<const u64 *>(in)[index];
}

/* From -1 to 1, with no rounding. */
INLINE float real(u32 bits)
{
    return (float)((int)bits >> 8) * (1.0f / (1 << 23));
}

INLINE double real(u64 bits)
{
    return (double)((s64)bits >> 11) * (1.0 / (1ull << 52));
}

/* Each value goes in a new row of the output, which has a column for each thread. */
struct Rows {
    u32 *next;

    template <typename T> __device__ Rows &operator<<(T value)
    {
        reinterpret_cast<T *>(next)[id()] = value;
        next += (sizeof(T) + 3) / 4 * grid_threads();
        return *this;
    }
};
