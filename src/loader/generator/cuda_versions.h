/* What the generator preprocesses: the entry points, and the typedefs that date them. */

#include "base/cuda_all.h"

#include <cudaEGLTypedefs.h>
#include <cudaGLTypedefs.h>
#include <cudaTypedefs.h>
#include <cudaVDPAUTypedefs.h>
