/* The VDPAU types that cudaVDPAU.h names, so that building needs no VDPAU package. */
#pragma once

#include <stdint.h>

typedef uint32_t VdpDevice;
typedef uint32_t VdpOutputSurface;
typedef uint32_t VdpVideoSurface;
typedef int VdpGetProcAddress(VdpDevice device, uint32_t function_id, void **function);
