/*
 * What the server and its workers agree on, in C and in Python.
 *
 * A worker is first sent the handle of the bias, which it keeps. That also keeps the server's pool open, so that each
 * later import takes microseconds. Then it is sent the handle of one tensor at a time. It answers with the sum of the
 * tensor and the bias, as a double, once it has destroyed its import.
 *
 * The C server never waits for any one worker, and gives a dead worker's job to another. Workers only read its memory,
 * since a kernel can run on for a moment after its process has hung up.
 */
#pragma once

#include "../peers.h"

/* Of the bias and of each tensor, which hold floats. */
enum {
    LENGTH = 1 << 14,
    SIZE = LENGTH * sizeof(float)
};
