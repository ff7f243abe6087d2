/* Ordinary algorithms on floating-point numbers. */
#include "kernel.cuh"

KERNEL(saxpy_of_vectors, "floats")
{
    for (u32 i = id(); i < 300; i += grid_threads()) {
        uint4 x = reinterpret_cast<const uint4 *>(in)[i];
        float y = real(in[2000 + i]);
        reinterpret_cast<float4 *>(out)[i] =
            make_float4(2.5f * real(x.x) + y, 2.5f * real(x.y) - y, real(x.z) * y, real(x.w) / 3 + y);
    }
}

KERNEL(tiled_product, "grid=2,2 block=8,8 floats")
{
    __shared__ float a[8][8], b[8][8];
    u32 x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 8 + x, row = blockIdx.y * 8 + y;
    float sum = 0;
    for (u32 k = 0; k < 24; k += 8) {
        a[y][x] = real(in[row * 24 + k + x]);
        b[y][x] = real(in[1000 + (k + y) * 16 + column]);
        __syncthreads();
        for (int i = 0; i < 8; i++)
            sum = fmaf(a[y][i], b[i][x], sum);
        __syncthreads();
    }
    out[row * 16 + column] = __float_as_uint(sum);
}

KERNEL(n_body, "block=32 floats approximate")
{
    __shared__ float4 bodies[32];
    auto body = [=](u32 i) { return make_float4(real(in[i]), real(in[i + 64]), real(in[i + 128]), 0.01f); };
    float4 self = body(id());
    float3 pull = {0, 0, 0};
    for (u32 tile = 0; tile < 64; tile += 32) {
        bodies[threadIdx.x] = body(tile + threadIdx.x);
        __syncthreads();
#pragma unroll 2
        for (const float4 &other : bodies) {
            float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
            float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), force = other.w * inverse * inverse * inverse;
            pull.x += x * force, pull.y += y * force, pull.z += z * force;
        }
        __syncthreads();
    }
    Rows{out} << pull.x << pull.y << pull.z;
}

KERNEL(heat_in_three_dimensions, "grid=1 block=6,6,6 doubles")
{
    __shared__ double heat[6][6][6];
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    double value = real(wide(in, id()));
    for (int step = 0; step < 5; step++) {
        heat[z][y][x] = value;
        __syncthreads();
        if (x % 5 && y % 5 && z % 5)
            value = (heat[z][y][x - 1] + heat[z][y][x + 1] + heat[z][y - 1][x] + heat[z][y + 1][x] + heat[z - 1][y][x] +
                     heat[z + 1][y][x] + 0.5 * value) /
                    6.5;
        __syncthreads();
    }
    Rows{out} << value;
}

KERNEL(mandelbrot, "grid=2,2 block=8,8")
{
    float cx = (blockIdx.x * 8 + threadIdx.x) * 0.1875f - 2, cy = (blockIdx.y * 8 + threadIdx.y) * 0.125f - 1;
    float x = 0, y = 0;
    int steps = 0;
    for (; steps < 60 && x * x + y * y <= 4; steps++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    Rows{out} << steps << x;
}

KERNEL(fourier_transform, "block=32 floats approximate")
{
    __shared__ float2 points[64];
    u32 t = threadIdx.x;
    for (u32 i = t; i < 64; i += 32)
        points[__brev(i) >> 26] = make_float2(real(in[blockIdx.x * 64 + i]), 0);
    for (u32 half = 1; half < 64; half *= 2) {
        __syncthreads();
        u32 k = t % half, i = (t - k) * 2 + k;
        float sine, cosine;
        sincospif(-(float)k / half, &sine, &cosine);
        float2 a = points[i], b = points[i + half];
        float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
        points[i] = {a.x + turned.x, a.y + turned.y};
        points[i + half] = {a.x - turned.x, a.y - turned.y};
    }
    __syncthreads();
    Rows{out} << points[t] << points[t + 32];
}

KERNEL(cholesky, "block=8,8 doubles")
{
    __shared__ double m[8][8];
    int column = threadIdx.x, row = threadIdx.y;
    m[row][column] = real(wide(in, id())) + (row == column ? 9 : 0);
    for (int k = 0; k < 8; k++) {
        __syncthreads();
        double pivot = sqrt(m[k][k]);
        __syncthreads();
        if (column == k && row >= k)
            m[row][k] /= pivot;
        __syncthreads();
        if (column > k && row >= column)
            m[row][column] -= m[row][k] * m[column][k];
    }
    Rows{out} << m[row][column];
}

KERNEL(softmax_and_norm, "floats approximate")
{
    float x = 8 * real(in[id()]), top = x;
    for (int step = 16; step; step /= 2)
        top = fmaxf(top, __shfl_xor_sync(ALL, top, step));
    float weight = expf(x - top), total = weight, squares = x * x;
    for (int step = 16; step; step /= 2) {
        total += __shfl_xor_sync(ALL, total, step);
        squares += __shfl_xor_sync(ALL, squares, step);
    }
    Rows{out} << weight / total << x - top - logf(total) << x * rsqrtf(squares / 32 + 1e-5f)
              << 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
}

KERNEL(option_prices, "doubles approximate")
{
    double price = 20 + 10 * real(wide(in, id())), strike = 20 + 5 * real(wide(in, id() + 128));
    double years = 1.25 + real(wide(in, id() + 256)), spread = 0.3 * sqrt(years);
    double d = (log(price / strike) + 0.065 * years) / spread;
    Rows{out} << price * normcdf(d) - strike * exp(-0.02 * years) * normcdf(d - spread);
}

KERNEL(sparse_product_with_compensation, "floats")
{
    float sum = 0, lost = 0;
    for (u32 i = id() * 20, end = i + in [id()] % 20; i < end; i++) {
        float term = real(__ldg(&in[1000 + i])) * real(in[in[5000 + i] % 500]) - lost, next = sum + term;
        lost = next - sum - term;
        sum = next;
    }
    Rows{out} << sum << lost;
}

KERNEL(rays_and_spheres, "grid=1 block=16,8 floats")
{
    float x = threadIdx.x / 8.0f - 1, y = threadIdx.y / 4.0f - 1, length = sqrtf(x * x + y * y + 1), nearest = 100;
    for (int i = 0; i < 6; i++) {
        float cx = real(in[i]), cy = real(in[i + 8]), cz = 2 + real(in[i + 16]);
        float along = (cx * x + cy * y + cz) / length, gap = along * along - (cx * cx + cy * cy + cz * cz) + 0.5f;
        if (gap > 0.01f)
            nearest = fminf(nearest, along - sqrtf(gap));
    }
    Rows{out} << nearest << __saturatef(1 / nearest);
}

KERNEL(bilinear_scaling, "grid=2,2 block=10,6")
{
    const u8 *image = reinterpret_cast<const u8 *>(in);
    int x = blockIdx.x * 10 + threadIdx.x, y = blockIdx.y * 6 + threadIdx.y;
    float u = (x + 0.5f) * 1.375f, v = (y + 0.5f) * 1.625f, right = u - floorf(u), below = v - truncf(v);
    const u8 *p = image + (int)v * 32 + __float2int_rd(u);
    float top = p[0] + right * (p[1] - p[0]), bottom = p[32] + right * (p[33] - p[32]);
    reinterpret_cast<u8 *>(out)[y * 20 + x] = (u8)lrintf(top + below * (bottom - top));
}
