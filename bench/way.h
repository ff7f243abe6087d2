/* The three ways to reach the driver that are compared. The build picks one for each copy of a file. */
#pragma once

#ifdef THROUGH_NV_CODEC
#define FFNV_LOG_FUNC(context, ...) ((void)(context))
#define FFNV_DEBUG_LOG_FUNC(context, ...) ((void)(context))
#include <ffnvcodec/dynlink_loader.h>

static CudaFunctions *functions;
#define LOAD_DRIVER() (cuda_load_functions(&functions, NULL) == 0)
#define DRIVER(name) functions->name
#else
/* The drop-in and -lcuda differ only in how they are linked. */
#include <cuda.h>

#define LOAD_DRIVER() 1
#define DRIVER(name) name
#endif
