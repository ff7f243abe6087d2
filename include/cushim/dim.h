/** @file The extent of a grid, block or cluster. */
#ifndef CUSHIM_DIM_H
#define CUSHIM_DIM_H

/** A y or z of 0 means 1, so `{.x = 256}` is a row of 256. */
typedef struct {
    unsigned x, y, z;
} cushim_dim;

#endif
