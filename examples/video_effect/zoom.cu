// A zoom about the centre, and a sharpening that hides the blur of it. Each thread does one pixel.

extern "C" __global__ void magnify(cudaTextureObject_t frame, float4 *zoomed, unsigned width, unsigned height,
                                   float step)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = i % width, y = i / width;
    if (y >= height)
        return;
    float centre_x = width / 2.0f, centre_y = height / 2.0f;
    zoomed[i] = tex2D<float4>(frame, centre_x + (x + 0.5f - centre_x) * step, centre_y + (y + 0.5f - centre_y) * step);
}

__device__ static unsigned char sharpened(float own, float left, float right, float above, float below)
{
    return __float2uint_rn(255 * __saturatef(2 * own - (left + right + above + below) / 4));
}

extern "C" __global__ void sharpen(const float4 *zoomed, char *out, size_t pitch, unsigned width, unsigned height)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = i % width, y = i / width;
    if (y >= height)
        return;
    float4 own = zoomed[i], left = zoomed[x > 0 ? i - 1 : i], right = zoomed[x + 1 < width ? i + 1 : i];
    float4 above = zoomed[y > 0 ? i - width : i], below = zoomed[y + 1 < height ? i + width : i];
    ((uchar4 *)(out + y * pitch))[x] = make_uchar4(
        sharpened(own.x, left.x, right.x, above.x, below.x), sharpened(own.y, left.y, right.y, above.y, below.y),
        sharpened(own.z, left.z, right.z, above.z, below.z), sharpened(own.w, left.w, right.w, above.w, below.w));
}
