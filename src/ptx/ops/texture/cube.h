/* The faces of a cube map, in the order +x, -x, +y, -y, +z, -z. */
#pragma once

#include <stdint.h>

enum {
    CUBE_FACES = 6
};

/** Gives the face that a direction meets, and the place on it, from 0 to 1. */
unsigned cushim_ptx_cube_face(const float direction[3], double place[2]);

/** Turns a step from a direction into a step on the plane of its face. */
void cushim_ptx_project_step(const float direction[3], unsigned face, float step[3]);

/** Moves a texel that lies just past one edge of its face to the next face, which it gives. */
unsigned cushim_ptx_cross_cube_edge(unsigned face, int64_t size, int64_t place[2]);
