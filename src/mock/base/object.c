#include "mock/base/object.h"

#include <stdio.h>
#include <stdlib.h>

#include "mock/base/caller.h"
#include "mock/base/state.h"

/* From the low end a handle holds four zero bits, the kind, the slot, and a serial number. */
enum {
    KIND_SHIFT = 4,
    SLOT_SHIFT = 9,
    SERIAL_SHIFT = 33,
    KIND_MASK = (1 << (SLOT_SHIFT - KIND_SHIFT)) - 1,
    SLOT_MASK = (1 << (SERIAL_SHIFT - SLOT_SHIFT)) - 1,
    SERIAL_MASK = (1 << 29) - 1
};
#define HANDLE_TAG ((uintptr_t)1 << 62)

static struct list slots, free_slots;
static uintptr_t serial;

static size_t slot_of(const void *handle)
{
    return (uintptr_t)handle >> SLOT_SHIFT & SLOT_MASK;
}

static enum kind kind_of(const void *handle)
{
    return (enum kind)((uintptr_t)handle >> KIND_SHIFT & KIND_MASK);
}

void cushim_mock_stamp(struct object *object)
{
    object->made_by = cushim_mock_caller()->entry ? cushim_mock_caller()->entry->name : "the driver";
    object->call = cushim_mock_state.calls;
}

void *cushim_mock_new(enum kind kind, size_t size, struct context *context, void (*destroy)(void *))
{
    struct object *object = calloc(1, size);
    if (!object || (!free_slots.count && (slots.count > SLOT_MASK || !cushim_mock_list_add(&slots, NULL)))) {
        free(object);
        return NULL;
    }
    uintptr_t slot = free_slots.count ? (uintptr_t)free_slots.items[--free_slots.count] : slots.count - 1;
    serial = (serial + 1) & SERIAL_MASK;
    object->handle = (void *)(HANDLE_TAG | serial << SERIAL_SHIFT | slot << SLOT_SHIFT | (uintptr_t)kind << KIND_SHIFT);
    object->context = context;
    object->destroy = destroy;
    cushim_mock_stamp(object);
    slots.items[slot] = object;
    return object;
}

bool cushim_mock_is_kind(enum kind kind, const void *handle)
{
    return (uintptr_t)handle >> 62 == 1 && kind_of(handle) == kind;
}

void *cushim_mock_find(enum kind kind, const void *handle)
{
    if (!cushim_mock_is_kind(kind, handle) || slot_of(handle) >= slots.count)
        return NULL;
    struct object *object = slots.items[slot_of(handle)];
    return object && object->handle == handle ? object : NULL;
}

void *cushim_mock_next(enum kind kind, size_t *cursor)
{
    while (*cursor < slots.count) {
        struct object *object = slots.items[(*cursor)++];
        if (object && kind_of(object->handle) == kind)
            return object;
    }
    return NULL;
}

void cushim_mock_delete(void *pointer)
{
    struct object *object = pointer;
    if (!object)
        return;
    size_t slot = slot_of(object->handle);
    slots.items[slot] = NULL;
    (void)cushim_mock_list_add(&free_slots, (void *)slot); /* if this fails, the slot is never used again */
    if (free_slots.count == slots.count) {
        cushim_mock_list_clear(&slots);
        cushim_mock_list_clear(&free_slots);
    }
    object->destroy(object);
}

void cushim_mock_delete_owned(const struct context *context)
{
    for (size_t i = 0; i < slots.count; i++) {
        struct object *object = slots.items[i];
        if (object && !object->internal && kind_of(object->handle) != KIND_CONTEXT &&
            (!context || object->context == context))
            cushim_mock_delete(object);
    }
}

CUresult cushim_mock_add_part(struct list *parts, void *part)
{
    if (!part || !cushim_mock_list_add(parts, part)) {
        cushim_mock_delete(part);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    ((struct object *)part)->internal = true;
    return CUDA_SUCCESS;
}

void cushim_mock_delete_parts(struct list *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        cushim_mock_delete(parts->items[i]);
    cushim_mock_list_clear(parts);
}

static bool is_leak(const struct object *object)
{
    return object && !object->internal && !object->is_never_a_leak;
}

size_t cushim_mock_count_leaks(void)
{
    size_t count = 0;
    for (size_t i = 0; i < slots.count; i++)
        count += is_leak(slots.items[i]);
    return count;
}

/* Gives the length of the report. If @p text is NULL, it writes nothing. */
static size_t write_leaks(char *text, size_t room)
{
    static const char *const names[KIND_COUNT] = {
        [KIND_CONTEXT] = "context",
        [KIND_STREAM] = "stream",
        [KIND_EVENT] = "event",
        [KIND_MEMORY] = "memory",
        [KIND_RESERVATION] = "address range",
        [KIND_PHYSICAL] = "allocation handle",
        [KIND_POOL] = "memory pool",
        [KIND_MODULE] = "module",
        [KIND_LIBRARY] = "library",
        [KIND_LINK] = "link",
        [KIND_GRAPH] = "graph",
        [KIND_EXECUTABLE] = "executable graph",
        [KIND_USER_OBJECT] = "user object",
        [KIND_EXTERNAL] = "external memory",
        [KIND_SEMAPHORE] = "external semaphore",
        [KIND_ARRAY] = "array",
        [KIND_MIPMAP] = "mipmapped array",
        [KIND_SURFACE] = "surface",
        [KIND_TEXTURE] = "texture",
    };
    size_t length = 0;
    for (size_t i = 0; i < slots.count; i++) {
        const struct object *object = slots.items[i];
        if (!is_leak(object))
            continue;
        char size[32] = "";
        if (object->bytes)
            snprintf(size, sizeof size, " of %zu bytes", object->bytes);
        length +=
            (size_t)snprintf(text ? text + length : NULL, text ? room - length : 0, "%s%s, made by %s (call %llu)\n",
                             names[kind_of(object->handle)], size, object->made_by, (unsigned long long)object->call);
    }
    return length;
}

char *cushim_mock_describe_leaks(void)
{
    size_t room = write_leaks(NULL, 0) + 1;
    char *text = calloc(room, 1);
    if (text)
        write_leaks(text, room);
    return text;
}
