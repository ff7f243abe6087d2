/* Making buffers, and passing them over sockets. No handle outlives its call, so none holds a descriptor. */
#include "memory.h"

PyObject *native_allocate(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int gpu;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "in", &gpu, &size))
        return NULL;
    cushim_device *device;
    cushim_buffer *buffer;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = gpu_device(gpu, &device);
    if (status == CUSHIM_OK)
        status = cushim_buffer_create(device, CUSHIM_MEMORY_SHAREABLE, (size_t)size, &buffer);
    PyEval_RestoreThread(thread);
    return status == CUSHIM_OK ? memory_adopt(buffer, gpu) : raise_failure(status);
}

/* It makes one handle, so that memory which cannot be exported is refused now and not at the first send. */
static cushim_status wrap(int gpu, cushim_address address, size_t size, cushim_buffer **buffer)
{
    cushim_device *device;
    cushim_status status = gpu_device(gpu, &device);
    if (status == CUSHIM_OK)
        status = cushim_buffer_wrap(device, address, size, buffer);
    if (status != CUSHIM_OK)
        return status;
    cushim_ipc_handle handle;
    status = cushim_buffer_export(*buffer, &handle);
    cushim_ipc_close(&handle);
    return status == CUSHIM_OK ? status : last_failure(status, cushim_buffer_destroy(*buffer));
}

PyObject *native_wrap(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int gpu;
    cushim_address address;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "iKn", &gpu, &address, &size))
        return NULL;
    cushim_buffer *buffer;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = wrap(gpu, address, (size_t)size, &buffer);
    PyEval_RestoreThread(thread);
    return status == CUSHIM_OK ? memory_adopt(buffer, gpu) : raise_failure(status);
}

PyObject *native_send(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int socket, timeout_ms;
    struct memory *memory;
    if (!PyArg_ParseTuple(arguments, "O&ii", memory_of_hold, &memory, &socket, &timeout_ms))
        return NULL;
    cushim_ipc_handle handle;
    PyThreadState *thread = PyEval_SaveThread();
    cushim_status status = cushim_buffer_export(memory_buffer(memory), &handle);
    if (status == CUSHIM_OK)
        status = cushim_ipc_send(socket, &handle, timeout_ms);
    cushim_ipc_close(&handle);
    PyEval_RestoreThread(thread);
    if (status == CUSHIM_ERROR_TIMEOUT)
        return Py_NewRef(Py_None);
    return status == CUSHIM_OK ? Py_NewRef(Py_True) : raise_failure(status);
}

/* If @p gpu is negative, it is set to the exporter's. */
static cushim_status import(const cushim_ipc_handle *handle, int *gpu, bool read_only, cushim_buffer **buffer)
{
    cushim_ipc_info info;
    cushim_device *exporters = NULL, *device;
    cushim_status status = cushim_ipc_describe(handle, &info);
    if (status == CUSHIM_OK && *gpu < 0) {
        status = cushim_device_open_uuid(info.uuid, &exporters);
        *gpu = cushim_device_ordinal(exporters);
    }
    if (status == CUSHIM_OK)
        status = gpu_device(*gpu, &device);
    status = last_failure(status, cushim_device_close(exporters));
    return status == CUSHIM_OK ? cushim_buffer_import(device, handle, read_only ? CUSHIM_IMPORT_READ_ONLY : 0, buffer)
                               : status;
}

PyObject *native_receive(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int socket, timeout_ms, gpu, read_only;
    if (!PyArg_ParseTuple(arguments, "ipii", &gpu, &read_only, &socket, &timeout_ms))
        return NULL;
    cushim_ipc_handle handle = {0};
    cushim_device *device;
    cushim_buffer *buffer;
    PyThreadState *thread = PyEval_SaveThread();
    /* If this process cannot use the GPU, the message stays in the socket. */
    cushim_status status = cushim_driver_init();
    if (status == CUSHIM_OK && gpu >= 0)
        status = gpu_device(gpu, &device);
    if (status == CUSHIM_OK)
        status = cushim_ipc_receive(socket, &handle, timeout_ms);
    if (status == CUSHIM_OK)
        status = import(&handle, &gpu, read_only, &buffer);
    cushim_ipc_close(&handle);
    PyEval_RestoreThread(thread);
    if (status == CUSHIM_ERROR_TIMEOUT)
        return Py_NewRef(Py_None);
    return status == CUSHIM_OK ? memory_adopt(buffer, gpu) : raise_failure(status);
}
