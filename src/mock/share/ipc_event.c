/* Sharing an event with another process. */
#include <string.h>

#include "mock/queue/event.h"
#include "mock/share/ticket.h"
#include "os/descriptor.h"

CUresult cushim_mock_cuIpcGetEventHandle(CUipcEventHandle *handle, CUevent event_handle)
{
    struct event *event;
    struct context *context;
    ARGUMENT(handle && event_handle);
    TRY(cushim_mock_current(&context));
    TRY(cushim_mock_event(event_handle, &event));
    TRY(cushim_mock_require_ipc());
    HANDLE(event->fd >= 0);
    return cushim_mock_issue(event->fd, (struct ticket){0}, handle->reserved);
}

CUresult cushim_mock_cuIpcOpenEventHandle(CUevent *event_handle, CUipcEventHandle handle)
{
    struct context *context;
    struct ticket ticket;
    struct label label;
    struct event *event;
    int fd;
    TRY(cushim_mock_current(&context));
    ARGUMENT(event_handle);
    TRY(cushim_mock_require_ipc());
    memcpy(&ticket, handle.reserved, sizeof ticket);
    CUresult found = cushim_mock_redeem(&ticket, DESCRIPTOR_EVENT, &fd, &label);
    /* The driver opens an event even if its exporter has destroyed it. The mock has then lost what was recorded in the
     * event, so it makes one that is complete. */
    if (found == CUDA_ERROR_INVALID_VALUE || found == CUDA_ERROR_INVALID_HANDLE)
        ALLOCATED((fd = cushim_mock_create_descriptor(DESCRIPTOR_EVENT, 0, 0)) >= 0);
    else
        TRY(found);
    struct counter *counter = cushim_mock_open_counter(fd);
    cushim_descriptor_close(fd);
    ALLOCATED(counter);
    CUresult result = cushim_mock_create_event(CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING, &event);
    if (result != CUDA_SUCCESS) {
        cushim_mock_release_counter(counter);
        return result;
    }
    event->counter = counter;
    *event_handle = event->object.handle;
    return CUDA_SUCCESS;
}
