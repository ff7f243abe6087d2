/* The faces of a cube map, in the order +x, -x, +y, -y, +z, -z. */
#pragma once

#include <stdint.h>

enum {
    CUBE_FACES = 6
};

unsigned cushim_ptx_cube_face(const float direction[3]);

/** Where a direction meets the plane of a face, which spans 0 to 1. */
void cushim_ptx_project_on_face(const float direction[3], unsigned face, double place[2]);

/** Moves a texel that lies just past one edge of its face to the next face, which it gives. */
unsigned cushim_ptx_cross_cube_edge(unsigned face, int64_t size, int64_t place[2]);
