/* DLPack's capsules, in both forms: the legacy one, and version 1. The structs follow its specification's layout. */
#include "memory.h"

#include <stdlib.h>

/* A consumer that takes over a tensor gives its capsule another name. */
static const char LEGACY[] = "dltensor", VERSIONED[] = "dltensor_versioned";

enum {
    MAJOR_VERSION = 1,
    DEVICE_CUDA = 2,
    FLAG_READ_ONLY = 1
};

struct tensor {
    void *data;
    int32_t device_type, device_number;
    int32_t rank;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements. NULL means contiguous */
    uint64_t byte_offset;
};

struct legacy_tensor {
    struct tensor tensor;
    void *context;
    void (*deleter)(struct legacy_tensor *);
};

struct versioned_tensor {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct versioned_tensor *);
    uint64_t flags;
    struct tensor tensor;
};

/* One allocation for all that a consumer is given. The context of either form is its struct memory. */
struct offer {
    union {
        struct legacy_tensor legacy;
        struct versioned_tensor versioned;
    };
    int64_t shape_and_strides[];
};

static void delete_legacy(struct legacy_tensor *offer)
{
    memory_let_go(offer->context);
    free(offer);
}

static void delete_versioned(struct versioned_tensor *offer)
{
    memory_let_go(offer->context);
    free(offer);
}

static void end_capsule(PyObject *capsule)
{
    bool versioned = PyCapsule_IsValid(capsule, VERSIONED);
    if (!versioned && !PyCapsule_IsValid(capsule, LEGACY))
        return;
    struct offer *offer = PyCapsule_GetPointer(capsule, versioned ? VERSIONED : LEGACY);
    memory_let_go_locked(versioned ? offer->versioned.context : offer->legacy.context);
    free(offer);
}

static bool fill_shape(const struct tensor *tensor, PyObject *shape)
{
    int64_t stride = 1;
    for (int32_t axis = tensor->rank; axis-- > 0;) {
        int64_t length = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
        if (PyErr_Occurred())
            return false;
        tensor->shape[axis] = length;
        tensor->strides[axis] = stride;
        stride *= length ? length : 1;
    }
    return true;
}

PyObject *native_make_dlpack(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct memory *memory;
    struct tensor tensor = {.device_type = DEVICE_CUDA, .lanes = 1};
    cushim_address address;
    PyObject *shape;
    int minor, read_only;
    if (!PyArg_ParseTuple(arguments, "O&iKbbO!ip", memory_of_hold, &memory, &tensor.device_number, &address,
                          &tensor.type_code, &tensor.bits, &PyTuple_Type, &shape, &minor, &read_only))
        return NULL;
    tensor.data = (void *)(uintptr_t)address;
    tensor.rank = (int32_t)PyTuple_Size(shape);
    struct offer *offer = malloc(sizeof *offer + 2 * (size_t)tensor.rank * sizeof(int64_t));
    if (!offer)
        return PyErr_NoMemory();
    tensor.shape = offer->shape_and_strides;
    tensor.strides = tensor.shape + tensor.rank;
    if (minor < 0)
        offer->legacy = (struct legacy_tensor){tensor, memory, delete_legacy};
    else
        offer->versioned = (struct versioned_tensor){
            MAJOR_VERSION, (uint32_t)minor, memory, delete_versioned, read_only ? FLAG_READ_ONLY : 0, tensor};

    PyObject *capsule =
        fill_shape(&tensor, shape) ? PyCapsule_New(offer, minor < 0 ? LEGACY : VERSIONED, end_capsule) : NULL;
    if (capsule)
        memory_hold(memory);
    else
        free(offer);
    return capsule;
}

static PyObject *tuple_of(const int64_t *numbers, int32_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(const struct tensor *tensor, uint64_t flags)
{
    if (tensor->rank < 0 || (tensor->rank > 0 && !tensor->shape))
        return PyErr_Format(PyExc_BufferError, "the DLPack tensor has %d dimensions and no shape for them",
                            tensor->rank);
    PyObject *shape = tuple_of(tensor->shape, tensor->rank);
    if (!shape)
        return NULL;
    return Py_BuildValue(
        "KiNNK", (cushim_address)(uintptr_t)tensor->data + tensor->byte_offset, tensor->bits * tensor->lanes, shape,
        tensor->strides ? tuple_of(tensor->strides, tensor->rank) : Py_NewRef(Py_None), (unsigned long long)flags);
}

PyObject *native_read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, LEGACY))
        return describe(&((struct legacy_tensor *)PyCapsule_GetPointer(capsule, LEGACY))->tensor, 0);
    if (!PyCapsule_IsValid(capsule, VERSIONED))
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave %R, which is not an unused DLPack capsule", capsule);
    const struct versioned_tensor *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
    if (versioned->major != MAJOR_VERSION)
        return PyErr_Format(PyExc_BufferError, "__dlpack__ gave DLPack %u.%u, and cushim reads only %d: update cushim",
                            versioned->major, versioned->minor, MAJOR_VERSION);
    return describe(&versioned->tensor, versioned->flags);
}
