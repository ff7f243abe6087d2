// The benchmarks' kernel, launched through the CUDA runtime.

__global__ void store(float *target, unsigned index, float value)
{
    target[index] = value;
}

extern "C" int runtime_launches(int count, cudaStream_t stream, unsigned long long target)
{
    for (int i = 0; i < count; i++)
        store<<<1, 1, 0, stream>>>(reinterpret_cast<float *>(target), 0, 1.0f);
    return cudaGetLastError();
}
