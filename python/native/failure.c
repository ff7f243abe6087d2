#include "native.h"

#include <string.h>

PyObject *raise_failure(cushim_status status)
{
    /* This comes first, because an import can run code that calls cushim. A path in the message may be any bytes. */
    const char *text = cushim_error_message();
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "backslashreplace");
    PyObject *errors = message ? PyImport_ImportModule("cushim._errors") : NULL;
    PyObject *error =
        errors ? PyObject_CallMethod(errors, "error_for", "sO", cushim_status_name(status), message) : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

PyObject *none_or_failure(cushim_status status)
{
    return status == CUSHIM_OK ? Py_NewRef(Py_None) : raise_failure(status);
}
