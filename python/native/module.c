#include "native.h"

static PyObject *native_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    int version = cushim_version();
    return PyUnicode_FromFormat("%d.%d.%d", version / 10000, version / 100 % 100, version % 100);
}

static PyMethodDef functions[] = {
    {"allocate", native_allocate, METH_VARARGS, NULL},
    {"available", native_available, METH_NOARGS, NULL},
    {"call_and_wait", native_call_and_wait, METH_VARARGS, NULL},
    {"gpu_of", native_gpu_of, METH_VARARGS, NULL},
    {"init", native_init, METH_NOARGS, NULL},
    {"is_released", native_is_released, METH_O, NULL},
    {"make_dlpack", native_make_dlpack, METH_VARARGS, NULL},
    {"read_dlpack", native_read_dlpack, METH_O, NULL},
    {"receive", native_receive, METH_VARARGS, NULL},
    {"send", native_send, METH_VARARGS, NULL},
    {"version", native_version, METH_NOARGS, NULL},
    {"wait_for_gpu", native_wait_for_gpu, METH_VARARGS, NULL},
    {"wait_for_stream", native_wait_for_stream, METH_VARARGS, NULL},
    {"watch", native_watch, METH_O, NULL},
    {"wrap", native_wrap, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cushim._native", .m_methods = functions};
    return PyModuleDef_Init(&definition);
}
