/* Entry points that cushim uses where the driver has them, for builds whose headers are older than they are.
 * Each PFN_ typedef tells the generator which driver introduced the call, as NVIDIA's own do. */
#pragma once

#include "os/compiler.h"

#if CUDA_VERSION < 12020
#define CU_MEM_LOCATION_TYPE_HOST ((CUmemLocationType)2)
#define CU_MEM_LOCATION_TYPE_HOST_NUMA ((CUmemLocationType)3)
#define CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT ((CUmemLocationType)4)
CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size, CUmem_advise advice, CUmemLocation where);
CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size, CUmemLocation to, unsigned flags, CUstream stream);
CUresult cuMemPrefetchAsync_v2_ptsz(CUdeviceptr address, size_t size, CUmemLocation to, unsigned flags,
                                    CUstream stream);
typedef CUSHIM_TYPEOF(cuMemAdvise_v2) * PFN_cuMemAdvise_v12020;
typedef CUSHIM_TYPEOF(cuMemPrefetchAsync_v2) * PFN_cuMemPrefetchAsync_v12020;
typedef CUSHIM_TYPEOF(cuMemPrefetchAsync_v2_ptsz) * PFN_cuMemPrefetchAsync_v12020_ptsz;
#endif

#if CUDA_VERSION < 12030
CUresult cuFuncGetName(const char **name, CUfunction function);
typedef CUSHIM_TYPEOF(cuFuncGetName) * PFN_cuFuncGetName_v12030;
#endif

#if CUDA_VERSION < 12040
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size);
CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module);
CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned capacity, CUmodule module);
typedef int CUdevResourceType;
#define CU_DEV_RESOURCE_TYPE_SM 1
typedef struct {
    CUdevResourceType type;
    unsigned char before[92];
    struct {
        unsigned smCount;
    } sm;
    unsigned char after[44];
} CUdevResource;
CUresult cuCtxGetDevResource(CUcontext context, CUdevResource *resource, CUdevResourceType type);
typedef CUSHIM_TYPEOF(cuCtxGetDevResource) * PFN_cuCtxGetDevResource_v12040;
typedef CUSHIM_TYPEOF(cuFuncGetParamInfo) * PFN_cuFuncGetParamInfo_v12040;
typedef CUSHIM_TYPEOF(cuModuleGetFunctionCount) * PFN_cuModuleGetFunctionCount_v12040;
typedef CUSHIM_TYPEOF(cuModuleEnumerateFunctions) * PFN_cuModuleEnumerateFunctions_v12040;
#endif

#if CUDA_VERSION < 12090
typedef unsigned int CUlogIterator;
CUresult cuLogsCurrent(CUlogIterator *position, unsigned flags);
CUresult cuLogsDumpToMemory(CUlogIterator *position, char *text, size_t *size, unsigned flags);
typedef CUSHIM_TYPEOF(cuLogsCurrent) * PFN_cuLogsCurrent_v12090;
typedef CUSHIM_TYPEOF(cuLogsDumpToMemory) * PFN_cuLogsDumpToMemory_v12090;
#endif
