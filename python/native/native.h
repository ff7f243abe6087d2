/* The extension module cushim._native: the calls that Python cannot make itself. _native.pyi documents each.
 *
 * Whatever reaches the driver or a socket runs without the interpreter's lock, since any such call may block. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <cushim/cushim.h>

/* Raises the exception for this thread's last failure, and gives NULL. */
PyObject *raise_failure(cushim_status status);

/* None, or else as raise_failure(). */
PyObject *none_or_failure(cushim_status status);

/* The later failure, because the thread's message is about that one. */
static inline cushim_status last_failure(cushim_status earlier, cushim_status later)
{
    return later != CUSHIM_OK ? later : earlier;
}

/* The device stays open for the life of the process, because making its context again would take 100 ms. */
cushim_status gpu_device(int gpu, cushim_device **device);

PyObject *native_available(PyObject *module, PyObject *unused);
PyObject *native_init(PyObject *module, PyObject *unused);
PyObject *native_gpu_of(PyObject *module, PyObject *arguments);
PyObject *native_wait_for_gpu(PyObject *module, PyObject *arguments);
PyObject *native_wait_for_stream(PyObject *module, PyObject *arguments);
PyObject *native_call_and_wait(PyObject *module, PyObject *arguments);

PyObject *native_allocate(PyObject *module, PyObject *arguments);
PyObject *native_wrap(PyObject *module, PyObject *arguments);
PyObject *native_send(PyObject *module, PyObject *arguments);
PyObject *native_receive(PyObject *module, PyObject *arguments);

PyObject *native_watch(PyObject *module, PyObject *hold);
PyObject *native_is_released(PyObject *module, PyObject *watch);

PyObject *native_make_dlpack(PyObject *module, PyObject *arguments);
PyObject *native_read_dlpack(PyObject *module, PyObject *capsule);
