/* Finding GPUs, and waiting for their work. */
#include "native.h"

#include <cuda.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* A wait for a stream looks for Ctrl-C this often. */
    SIGNAL_CHECK_MS = 100
};

struct open_gpu {
    cushim_device *device;
    struct open_gpu *next;
};

/* If two threads open a GPU at once, it is listed twice, which does no harm. */
cushim_status gpu_device(int gpu, cushim_device **device)
{
    static _Atomic(struct open_gpu *) first;
    for (const struct open_gpu *open = atomic_load(&first); open; open = open->next) {
        *device = open->device;
        if (cushim_device_ordinal(*device) == gpu)
            return CUSHIM_OK;
    }
    cushim_status status = cushim_device_open(gpu, device);
    struct open_gpu *open = status == CUSHIM_OK ? malloc(sizeof *open) : NULL;
    if (!open)
        return status;
    *open = (struct open_gpu){*device, atomic_load(&first)};
    while (!atomic_compare_exchange_weak(&first, &open->next, open))
        continue;
    return CUSHIM_OK;
}

PyObject *native_available(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    PyThreadState *thread = PyEval_SaveThread();
    bool available = cushim_available();
    PyEval_RestoreThread(thread);
    return PyBool_FromLong(available);
}

PyObject *native_init(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = cushim_driver_init();
    PyEval_RestoreThread(thread);
    return none_or_failure(status);
}

PyObject *native_gpu_of(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    typedef CUresult get_attribute(void *, CUpointer_attribute, CUdeviceptr);
    cushim_address address;
    if (!PyArg_ParseTuple(arguments, "K", &address))
        return NULL;
    int gpu = -1;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = cushim_driver_init();
    get_attribute *ask = status == CUSHIM_OK ? (get_attribute *)cushim_driver_symbol("cuPointerGetAttribute") : NULL;
    bool known = ask && ask(&gpu, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) == CUDA_SUCCESS && gpu >= 0;
    PyEval_RestoreThread(thread);
    if (status != CUSHIM_OK)
        return raise_failure(status);
    return known ? PyLong_FromLong(gpu) : Py_NewRef(Py_None);
}

/* Freeing memory waits for all of a device's work. Unlike cuCtxSynchronize, it spoils no capture on another thread. */
static cushim_status wait_for_gpu(int gpu)
{
    cushim_device *device;
    cushim_buffer *scrap;
    cushim_status status = gpu_device(gpu, &device);
    if (status != CUSHIM_OK)
        return status;
    status = cushim_buffer_create(device, CUSHIM_MEMORY_DEVICE, 1, &scrap);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        status = cushim_buffer_create(device, CUSHIM_MEMORY_PINNED, 1, &scrap);
    return status == CUSHIM_OK ? cushim_buffer_destroy(scrap) : status;
}

PyObject *native_wait_for_gpu(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int gpu;
    if (!PyArg_ParseTuple(arguments, "i", &gpu))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = wait_for_gpu(gpu);
    PyEval_RestoreThread(thread);
    return none_or_failure(status);
}

/* It waits for an event, because a stream that another thread keeps feeding may never be idle. False if it raised. */
static bool wait_for_stream(int gpu, cushim_stream stream)
{
    cushim_device *device;
    cushim_event *event = NULL;
    bool interrupted = false;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = gpu_device(gpu, &device);
    if (status == CUSHIM_OK)
        status = cushim_event_create(device, CUSHIM_EVENT_PLAIN, &event);
    if (status == CUSHIM_OK)
        status = cushim_event_record(event, stream);
    if (status == CUSHIM_OK) {
        while (!interrupted && (status = cushim_event_sync(event, SIGNAL_CHECK_MS)) == CUSHIM_ERROR_TIMEOUT) {
            PyEval_RestoreThread(thread);
            interrupted = PyErr_CheckSignals() != 0;
            thread = PyEval_SaveThread();
        }
    }
    status = last_failure(status, cushim_event_destroy(event));
    PyEval_RestoreThread(thread);
    if (status != CUSHIM_OK && !interrupted)
        raise_failure(status);
    return status == CUSHIM_OK;
}

PyObject *native_wait_for_stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int gpu;
    unsigned long long stream;
    if (!PyArg_ParseTuple(arguments, "iK", &gpu, &stream) || !wait_for_stream(gpu, (cushim_stream)(uintptr_t)stream))
        return NULL;
    return Py_NewRef(Py_None);
}

/* Each call has its own stream, so that no thread waits for another's producer. */
PyObject *native_call_and_wait(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int gpu;
    PyObject *function;
    if (!PyArg_ParseTuple(arguments, "iO", &gpu, &function))
        return NULL;
    cushim_device *device;
    cushim_stream stream;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = gpu_device(gpu, &device);
    if (status == CUSHIM_OK)
        status = cushim_stream_create(device, NULL, &stream);
    PyEval_RestoreThread(thread);
    if (status != CUSHIM_OK)
        return raise_failure(status);

    PyObject *result = PyObject_CallFunction(function, "K", (unsigned long long)(uintptr_t)stream);
    bool failed = !result || !wait_for_stream(gpu, stream);

    thread = PyEval_SaveThread();
    status = cushim_stream_destroy(device, stream);
    PyEval_RestoreThread(thread);
    if (!failed && status == CUSHIM_OK)
        return result;
    if (!failed)
        raise_failure(status);
    /* The result's destructor may run Python code, which must not start with an exception set. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(result);
    PyErr_Restore(type, value, traceback);
    return NULL;
}
