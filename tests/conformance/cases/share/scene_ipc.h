/* Passing IPC handles to and from the second process. */
#ifndef CONFORMANCE_SCENE_IPC_H
#define CONFORMANCE_SCENE_IPC_H

#include "../../scene.h"

static inline CUipcMemHandle handle_of(CUdeviceptr memory)
{
    CUipcMemHandle handle = {0};
    MUST(cuIpcGetMemHandle(&handle, memory));
    return handle;
}

static inline void send_memory(CUdeviceptr memory)
{
    CUipcMemHandle handle = handle_of(memory);
    send_bytes(&handle, sizeof handle);
}

static inline CUipcMemHandle receive_memory(void)
{
    CUipcMemHandle handle;
    receive_bytes(&handle, sizeof handle);
    return handle;
}

static inline CUdeviceptr open_memory(CUipcMemHandle handle)
{
    CUdeviceptr memory;
    MUST(cuIpcOpenMemHandle(&memory, handle, LAZY_PEER));
    return memory;
}

static inline CUevent send_event(void)
{
    CUevent event = new_event(IPC_EVENT);
    CUipcEventHandle handle = {0};
    MUST(cuIpcGetEventHandle(&handle, event));
    send_bytes(&handle, sizeof handle);
    return event;
}

static inline CUipcEventHandle receive_event(void)
{
    CUipcEventHandle handle;
    receive_bytes(&handle, sizeof handle);
    return handle;
}

static inline CUevent open_event(CUipcEventHandle handle)
{
    CUevent event;
    MUST(cuIpcOpenEventHandle(&event, handle));
    return event;
}

#endif
