/* External semaphores. */
#include "scene_descriptor.h"

#include <fcntl.h>

static void see_semaphore_import(CUexternalSemaphoreHandleType type, int descriptor, unsigned flags)
{
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {.type = type, .handle.fd = descriptor, .flags = flags};
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
    VALUE(is_open(descriptor));
}

CASE(semaphore_import_with_null_arguments)
{
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD};
    description.handle.fd = -1;
    SEE(cuImportExternalSemaphore(NULL, &description));
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), NULL));
    SEE(cuDestroyExternalSemaphore(NULL));
}

CASE(binary_semaphore_from_a_bad_descriptor)
{
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, -1, 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, not_gpu_memory(), 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, not_gpu_memory(), 1);
}

CASE(timeline_semaphore_from_a_bad_descriptor)
{
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, -1, 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, not_gpu_memory(), 0);
}

CASE(semaphore_from_a_bad_descriptor)
{
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description = {.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
                                                       .handle.fd = -1};
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
    description.handle.fd = open("/dev/zero", O_RDONLY);
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
    description.type = 0;
    SEE(cuImportExternalSemaphore(OUT(CUexternalSemaphore), &description));
}

CASE(semaphore_from_a_memory_descriptor)
{
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD, exported(), 0);
    see_semaphore_import(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD, exported(), 0);
}

CASE(semaphore_of_each_foreign_type)
{
    static const int types[] = {0, 2, 3, 4, 5, 7, 8, 10, BAD_ENUM};
    for (size_t i = 0; i < COUNT(types); i++)
        see_semaphore_import((CUexternalSemaphoreHandleType)types[i], not_gpu_memory(), 0);
}

CASE(signalling_and_awaiting_no_semaphore)
{
    CUexternalSemaphore none = NULL;
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal = {0};
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait = {0};
    for (unsigned count = 0; count <= 1; count++) {
        SEE(cuSignalExternalSemaphoresAsync(NULL, NULL, count, NULL));
        SEE(cuWaitExternalSemaphoresAsync(NULL, NULL, count, NULL));
    }
    SEE(cuSignalExternalSemaphoresAsync(&none, &signal, 0, NULL));
    SEE(cuWaitExternalSemaphoresAsync(&none, &wait, 1, NULL));
}

CASE(no_semaphores)
{
    SEE(cuSignalExternalSemaphoresAsync(NULL, NULL, 0, NULL));
    SEE(cuWaitExternalSemaphoresAsync(NULL, NULL, 0, NULL));
}
