#include "ptx/ops/texture/cube.h"

#include <math.h>

#include "ptx/ops/float/interpolate.h"

/* The axis of space, and its sign, along which each of a face's two coordinates grows. */
static const struct {
    int axis, sign;
} face_axes[CUBE_FACES][2] = {
    {{2, -1}, {1, -1}}, {{2, 1}, {1, -1}}, {{0, 1}, {2, 1}}, {{0, 1}, {2, -1}}, {{0, 1}, {1, -1}}, {{0, -1}, {1, -1}},
};

/* The GPU multiplies by its approximate reciprocal. */
static float scaled(float value, float length)
{
    return value * cushim_float_rcp(length);
}

unsigned cushim_ptx_cube_face(const float direction[3])
{
    float longest = fmaxf(fmaxf(fabsf(direction[0]), fabsf(direction[1])), fabsf(direction[2])), unit[3];
    for (int axis = 0; axis < 3; axis++)
        unit[axis] = scaled(direction[axis], longest);
    float x = fmaxf(fabsf(unit[0]), 0), y = fmaxf(fabsf(unit[1]), 0), z = fabsf(unit[2]);
    unsigned axis = z >= x && z >= y ? 2 : y >= x;
    return 2 * axis + (unit[axis] < 0);
}

void cushim_ptx_project_on_face(const float direction[3], unsigned face, double place[2])
{
    for (int i = 0; i < 2; i++) {
        float along = scaled(direction[face_axes[face][i].axis], fabsf(direction[face / 2]));
        place[i] = isfinite(along) ? ((double)along * face_axes[face][i].sign + 1) / 2 : 0.5;
    }
}

unsigned cushim_ptx_cross_cube_edge(unsigned face, int64_t size, int64_t place[2])
{
    /* The texel's centre, in half texels from the cube's, once it is folded over the edge. */
    int64_t point[3] = {0};
    unsigned next = face;
    point[face / 2] = face % 2 ? 1 - size : size - 1;
    for (int i = 0; i < 2; i++) {
        int axis = face_axes[face][i].axis;
        point[axis] = (2 * place[i] + 1 - size) * face_axes[face][i].sign;
        if (place[i] < 0 || place[i] >= size)
            next = 2 * (unsigned)axis + (point[axis] < 0);
    }
    for (int i = 0; i < 2; i++)
        place[i] = (point[face_axes[next][i].axis] * face_axes[next][i].sign + size - 1) / 2;
    return next;
}
