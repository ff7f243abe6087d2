/* A buffer that lives while anything holds it. Python holds it through a capsule, called a hold.
 *
 * The counts are not Python's, so a tensor can let go from any thread, and after the interpreter has ended. */
#pragma once

#include "native.h"

struct memory;

/* Takes over the buffer, even if it fails. Gives the tuple (hold, gpu, address, size). */
PyObject *memory_adopt(cushim_buffer *buffer, int gpu);

/* A converter for "O&": from a hold to its struct memory pointer. */
int memory_of_hold(PyObject *hold, void *memory);

cushim_buffer *memory_buffer(const struct memory *memory);

void memory_hold(struct memory *memory);

/* The last to let go destroys the buffer, which may wait for the GPU. This is for a caller that has Python's lock. */
void memory_let_go_locked(struct memory *memory);

/* The same from any thread, with or without the lock, even after the interpreter has ended. */
void memory_let_go(struct memory *memory);
