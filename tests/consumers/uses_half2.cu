/* Built by nvcc, and run with no driver. */
#include <cuda.h>
#include <cuda_fp16.h>
#include <cushim/cushim.h>

int main()
{
    cushim_launch_config config = {};
    bool launch_is_refused = CUSHIM_LAUNCH(nullptr, &config, __half2()) == CUSHIM_ERROR_ARGUMENT;
    return launch_is_refused && cuInit(0) == CUDA_ERROR_NO_DEVICE ? 0 : 1;
}
