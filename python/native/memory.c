#include "memory.h"

#include <stdatomic.h>
#include <stdlib.h>

static const char HOLD[] = "cushim.hold", WATCH[] = "cushim.watch";

struct memory {
    cushim_buffer *buffer;
    atomic_size_t holders;    /* of the buffer */
    atomic_size_t references; /* to this struct: one for each watch, and one for the buffer */
    atomic_bool released;
};

static void drop_reference(struct memory *memory)
{
    if (atomic_fetch_sub(&memory->references, 1) == 1)
        free(memory);
}

/* There is nobody to tell of a failure, and the buffer is gone even then. */
static void release(struct memory *memory)
{
    cushim_buffer_destroy(memory->buffer);
    atomic_store(&memory->released, true);
    drop_reference(memory);
}

static void release_locked(struct memory *memory)
{
    PyThreadState *thread = PyEval_SaveThread();
    release(memory);
    PyEval_RestoreThread(thread);
}

void memory_let_go_locked(struct memory *memory)
{
    if (atomic_fetch_sub(&memory->holders, 1) == 1)
        release_locked(memory);
}

void memory_let_go(struct memory *memory)
{
    if (atomic_fetch_sub(&memory->holders, 1) != 1)
        return;
    /* A thread that Python does not know cannot have the lock. It must not wait for it either, because the thread that
     * has it may be waiting for this one. */
    if (!Py_IsInitialized() || !PyGILState_GetThisThreadState()) {
        release(memory);
        return;
    }
    /* The stable ABI cannot ask whether this thread has the lock. So take it, to be able to give it up. */
    PyGILState_STATE before = PyGILState_Ensure();
    release_locked(memory);
    PyGILState_Release(before);
}

void memory_hold(struct memory *memory)
{
    atomic_fetch_add(&memory->holders, 1);
}

cushim_buffer *memory_buffer(const struct memory *memory)
{
    return memory->buffer;
}

int memory_of_hold(PyObject *hold, void *memory)
{
    return (*(struct memory **)memory = PyCapsule_GetPointer(hold, HOLD)) != NULL;
}

static void end_hold(PyObject *hold)
{
    memory_let_go_locked(PyCapsule_GetPointer(hold, HOLD));
}

PyObject *memory_adopt(cushim_buffer *buffer, int gpu)
{
    struct memory *memory = malloc(sizeof *memory);
    if (!memory) {
        cushim_buffer_destroy(buffer);
        return PyErr_NoMemory();
    }
    *memory = (struct memory){.buffer = buffer, .holders = 1, .references = 1};
    PyObject *hold = PyCapsule_New(memory, HOLD, end_hold);
    if (!hold) {
        release_locked(memory);
        return NULL;
    }
    return Py_BuildValue("NiKn", hold, gpu, cushim_buffer_address(buffer), (Py_ssize_t)cushim_buffer_size(buffer));
}

static void end_watch(PyObject *watch)
{
    drop_reference(PyCapsule_GetPointer(watch, WATCH));
}

PyObject *native_watch(PyObject *Py_UNUSED(module), PyObject *hold)
{
    struct memory *memory;
    PyObject *watch = memory_of_hold(hold, &memory) ? PyCapsule_New(memory, WATCH, end_watch) : NULL;
    if (watch)
        atomic_fetch_add(&memory->references, 1);
    return watch;
}

PyObject *native_is_released(PyObject *Py_UNUSED(module), PyObject *watch)
{
    struct memory *memory = PyCapsule_GetPointer(watch, WATCH);
    return memory ? PyBool_FromLong(atomic_load(&memory->released)) : NULL;
}
