/* Includes cuda.h so that each name means the same entry point in every version of the header. */
#ifndef CONFORMANCE_ENTRY_POINTS_H
#define CONFORMANCE_ENTRY_POINTS_H

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

/* CUDA 13.0 points these names at newer entry points. Restore the older meaning: a case that wants the newer entry
 * point spells out its suffix, as in cuCtxCreate_v4. */
#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#define cuCtxCreate cuCtxCreate_v2
#undef cuStreamGetCaptureInfo
#define cuStreamGetCaptureInfo cuStreamGetCaptureInfo_v2
#undef cuStreamUpdateCaptureDependencies
#undef cuEventElapsedTime
#undef cuMemPrefetchAsync
#undef cuMemAdvise
#undef cuGraphGetEdges
#undef cuGraphAddDependencies
#undef cuGraphRemoveDependencies
#undef cuGraphNodeGetDependencies
#undef cuGraphNodeGetDependentNodes

CUresult cuCtxCreate(CUcontext *, unsigned, CUdevice);
CUresult cuStreamGetCaptureInfo(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **,
                                size_t *);
CUresult cuStreamUpdateCaptureDependencies(CUstream, CUgraphNode *, size_t, unsigned);
CUresult cuEventElapsedTime(float *, CUevent, CUevent);
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult cuGraphGetEdges(CUgraph, CUgraphNode *, CUgraphNode *, size_t *);
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t);
CUresult cuGraphRemoveDependencies(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t);
CUresult cuGraphNodeGetDependencies(CUgraphNode, CUgraphNode *, size_t *);
CUresult cuGraphNodeGetDependentNodes(CUgraphNode, CUgraphNode *, size_t *);
#endif

#endif
