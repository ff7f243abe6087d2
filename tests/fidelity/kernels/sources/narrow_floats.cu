/* The headers for 16-bit and 8-bit floats, and for their matrices. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

#include "kernel.cuh"

template <typename T> INLINE T any_bits(const u32 *in, u32 row)
{
    return reinterpret_cast<const T *>(in + 128 * row)[id()];
}

template <typename T> INLINE void scalar_arithmetic(const u32 *in, Rows rows)
{
    T a = any_bits<T>(in, 0), b = any_bits<T>(in, 1), c = real(in[id()]);
    rows << __hadd_rn(a, b) << __hsub_rn(a, c) << __hmul_rn(a, b) << __hfma(a, c, b) << __hadd_sat(a, c)
         << __hfma_sat(c, c, c) << __hfma_relu(a, c, b) << __hneg(a) << __habs(a) << __hmax(a, b) << __hmin_nan(a, b)
         << hceil(a) << hfloor(a) << hrint(a) << htrunc(a) << __hlt(a, b) << __hgeu(a, b) << __hne(a, b) << __hisnan(a)
         << __hisinf(a) << __shfl_xor_sync(ALL, a, 3);
}

template <typename T> INLINE void paired_arithmetic(const u32 *in, Rows rows)
{
    T a = any_bits<T>(in, 0), b = any_bits<T>(in, 1), c = any_bits<T>(in, 2);
    rows << __hadd2_rn(a, b) << __hsub2_rn(a, b) << __hmul2_rn(a, b) << __hfma2(a, b, c) << __hmul2_sat(a, b)
         << __hfma2_relu(a, b, c) << __hneg2(a) << __habs2(a) << __hmax2_nan(a, b) << __hmin2(a, b) << __hgt2(a, b)
         << __hleu2(a, b) << __hlt2_mask(a, b) << __hbge2(a, b) << __hisnan2(a) << __lowhigh2highlow(a)
         << __hcmadd(a, b, c) << h2floor(a) << __low2float(a) << __high2float(a) << __shfl_down_sync(ALL, a, 1);
}

template <typename T> INLINE void functions(const u32 *in, Rows rows)
{
    T x = 3 * real(in[id()]), y = __habs(x);
    T results[] = {hexp(x), hexp2(x), hexp10(x), hlog(y),   hlog2(y), hlog10(y),
                   hsin(x), hcos(x),  hsqrt(y),  hrsqrt(y), hrcp(x),  __hdiv(x, T(1.7f))};
    for (T result : results)
        rows << (float)result;
}

KERNEL(half_arithmetic, "")
{
    scalar_arithmetic<__half>(in, Rows{out});
}

KERNEL(half_pairs, "")
{
    paired_arithmetic<__half2>(in, Rows{out});
}

KERNEL(half_functions, "floats approximate=1e-5")
{
    functions<__half>(in, Rows{out});
}

KERNEL(bfloat_arithmetic, "")
{
    scalar_arithmetic<__nv_bfloat16>(in, Rows{out});
}

KERNEL(bfloat_pairs, "")
{
    paired_arithmetic<__nv_bfloat162>(in, Rows{out});
}

KERNEL(bfloat_functions, "floats approximate=5e-5")
{
    functions<__nv_bfloat16>(in, Rows{out});
}

KERNEL(narrow_conversions, "")
{
    float x = ldexpf(real(in[id()]), (int)id() % 48 - 28);
    int n = (int)in[id()] >> id() % 32;
    __half h = any_bits<__half>(in, 1);
    __nv_bfloat16 b = any_bits<__nv_bfloat16>(in, 2);
    Rows{out} << __float2half_rn(x) << __float2half_rz(x) << __float2half_ru(x) << __float2half_rd(x)
              << __double2half(x * 1.1) << __floats2half2_rn(x, -3 * x) << __int2half_rn(n) << __uint2half_rz(n)
              << __ll2half_ru(n) << __short2half_rd(n) << __half2int_rn(h) << __half2uint_ru(h) << __half2short_rz(h)
              << __half2ull_rd(h) << __float2bfloat16_rn(x) << __float2bfloat16_rz(x) << __float2bfloat16_ru(x)
              << __double2bfloat16(x * 1.1) << __floats2bfloat162_rn(x, -3 * x) << __int2bfloat16_rn(n)
              << __ull2bfloat16_rd(n) << __bfloat162int_rz(b) << __bfloat162ushort_rn(b) << __bfloat162ll_ru(b);
}

KERNEL(eight_bit_floats, "")
{
    float x = ldexpf(real(in[id()]), (int)id() % 36 - 16);
    Rows{out} << __nv_fp8_e4m3(x) << __nv_fp8_e5m2(x) << __nv_fp8x2_e4m3(make_float2(x, -x / 4))
              << __nv_fp8x2_e5m2(any_bits<__half2>(in, 1)) << __nv_fp8_e4m3(any_bits<__nv_bfloat16>(in, 2))
              << __nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3) << (float)any_bits<__nv_fp8_e4m3>(in, 3)
              << (__half2)any_bits<__nv_fp8x2_e5m2>(in, 4) << (float4)any_bits<__nv_fp8x4_e4m3>(in, 5);
}

/* Small whole numbers add up exactly in any order. */
KERNEL(narrow_atomics, "")
{
    __shared__ __half2 pairs[4];
    float x = in[id()] % 5;
    if (threadIdx.x < 4)
        pairs[threadIdx.x] = __float2half2_rn(0);
    __syncthreads();
    atomicAdd(&pairs[id() % 4], __floats2half2_rn(x, -x));
    atomicAdd(reinterpret_cast<__half *>(out + 32) + id() % 7, __half(x));
    atomicAdd(reinterpret_cast<__nv_bfloat16 *>(out + 48) + id() % 7, __nv_bfloat16(x));
    atomicAdd(reinterpret_cast<__nv_bfloat162 *>(out + 64) + id() % 7, __floats2bfloat162_rn(x, 1));
    __syncthreads();
    if (threadIdx.x < 4)
        reinterpret_cast<__half2 *>(out)[blockIdx.x * 4 + threadIdx.x] = pairs[threadIdx.x];
}

template <typename In, typename Sum> INLINE void matrix_product(const u32 *in, u32 *out)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) In a[2][256], b[2][256];
    for (u32 i = threadIdx.x; i < 512; i += 32) {
        a[i / 256][i % 256] = In((float)((int)in[i] >> 28));
        b[i / 256][i % 256] = In((float)((int)in[i + 512 * (1 + blockIdx.x)] >> 28));
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, In, row_major> left;
    fragment<matrix_b, 16, 16, 16, In, col_major> right;
    fragment<accumulator, 16, 16, 16, Sum> sum;
    fill_fragment(sum, 1);
    for (int k = 0; k < 2; k++) {
        load_matrix_sync(left, a[k], 16);
        load_matrix_sync(right, b[k], 16);
        mma_sync(sum, left, right, sum);
    }
    for (int i = 0; i < sum.num_elements; i++)
        sum.x[i] *= 2;
    store_matrix_sync(reinterpret_cast<Sum *>(out) + blockIdx.x * 16, sum, 32, mem_row_major);
}

KERNEL(wmma_of_halves, "block=32")
{
    matrix_product<__half, float>(in, out);
}

KERNEL(wmma_of_bfloats, "block=32")
{
    matrix_product<__nv_bfloat16, float>(in, out);
}

KERNEL(wmma_of_bytes, "block=32")
{
    matrix_product<signed char, int>(in, out);
}
