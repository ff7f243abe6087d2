/* Green contexts: a share of the GPU's multiprocessors, built on its primary context. */
#include "../../scene.h"

#if CUDA_VERSION >= 12050

static CUdevResource whole_gpu(void)
{
    CUdevResource whole;
    MUST(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    return whole;
}

static CUgreenCtx new_green(unsigned processors)
{
    CUdevResource whole = whole_gpu(), part;
    CUdevResourceDesc description;
    CUgreenCtx green;
    MUST(cuDevSmResourceSplitByCount(&part, &(unsigned){1}, &whole, NULL, 0, processors));
    MUST(cuDevResourceGenerateDesc(&description, &part, 1));
    MUST(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    return green;
}

static CUcontext enter_green(CUgreenCtx green)
{
    CUcontext context;
    MUST(cuCtxFromGreenCtx(&context, green));
    MUST(cuCtxSetCurrent(context));
    return context;
}

static CUresult cooperate(CUfunction function, unsigned blocks, CUstream stream)
{
    return cuLaunchCooperativeKernel(function, blocks, 1, 1, 256, 1, 1, 0, stream, NULL);
}

CASE(a_part_is_rounded_up)
{
    CUdevResource whole = whole_gpu(), part, rest;
    static const unsigned wanted[] = {1, 8, 9, 16};
    for (size_t i = 0; i < COUNT(wanted); i++) {
        SEE(cuDevSmResourceSplitByCount(&part, &(unsigned){1}, &whole, &rest, 0, wanted[i]));
        VALUE(part.sm.smCount);
        VALUE(part.sm.smCount + rest.sm.smCount == whole.sm.smCount);
    }
    SEE(cuDevSmResourceSplitByCount(&part, &(unsigned){1}, &whole, &rest, 0, whole.sm.smCount + 1));
}

CASE_ALONE(the_context_knows_its_processors_and_the_device_does_not)
{
    CUdevResource resource;
    int on_the_device;
    MUST(cuCtxGetDevResource(current_context(), &resource, CU_DEV_RESOURCE_TYPE_SM));
    VALUE(resource.sm.smCount == whole_gpu().sm.smCount);
    MUST(cuCtxGetDevResource(enter_green(new_green(16)), &resource, CU_DEV_RESOURCE_TYPE_SM));
    VALUE(resource.sm.smCount);
    MUST(cuDeviceGetAttribute(&on_the_device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    VALUE((unsigned)on_the_device == whole_gpu().sm.smCount);
}

CASE_ALONE(memory_is_the_primary_contexts_and_streams_are_its_own)
{
    CUcontext primary = current_context();
    CUgreenCtx green = new_green(16);
    CUcontext context = enter_green(green);
    SAME(CUcontext, cuPointerGetAttribute(&out, CU_POINTER_ATTRIBUTE_CONTEXT, device(8)), primary);
    SAME(CUcontext, cuStreamGetCtx(new_stream(), &out), context);
    SAME(CUgreenCtx, cuStreamGetGreenCtx(new_stream(), &out), green);
}

CASE_ALONE(a_cooperative_grid_fits_the_processors_of_its_stream)
{
    CUfunction noop = kernel("noop");
    CUstream wide = new_stream(), narrow;
    CUgreenCtx green = new_green(16);
    MUST(cuGreenCtxStreamCreate(&narrow, green, CU_STREAM_NON_BLOCKING, 0));
    SEE(cooperate(noop, 128, narrow));
    SEE(cooperate(noop, 129, narrow));
    enter_green(green);
    SEE(cooperate(noop, 128, NULL));
    SEE(cooperate(noop, 129, NULL));
    SEE(cooperate(noop, 129, wide));
}

CASE_ALONE(it_shares_the_clock_of_the_primary_context_alone)
{
    CUevent in_primary = recorded_event(NULL);
    MUST(cuEventSynchronize(in_primary));
    enter_green(new_green(16));
    CUevent in_green = recorded_event(NULL);
    MUST(cuEventSynchronize(in_green));
    SEE(cuEventElapsedTime(OUT(float), in_primary, in_green));
    new_context();
    CUevent in_another = recorded_event(NULL);
    MUST(cuEventSynchronize(in_another));
    SEE(cuEventElapsedTime(OUT(float), in_primary, in_another));
}

#else
SKIP_THIS_FILE
#endif
