/* Pitched copies. */
#include "api/memory/transfer.h"
#include "os/compiler.h"

/* The driver's form of the shape, and how far it reaches on each side. */
struct plan {
    CUDA_MEMCPY2D copy;
    size_t to_span, from_span;
};

static cushim_status measure(const char *call, const char *side, const cushim_rows *rows, size_t *pitch, size_t *span)
{
    if (*pitch == 0)
        *pitch = rows->width;
    if (*pitch < rows->width)
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%s_pitch is %zu, less than the width of %zu: give both in bytes", side, *pitch,
                           rows->width);
    if (rows->width == 0 || rows->height == 0)
        return CUSHIM_OK;
    if (CUSHIM_MULTIPLY_OVERFLOWS(*pitch, rows->height - 1, span) || CUSHIM_ADD_OVERFLOWS(*span, rows->width, span))
        return cushim_fail(call, CUSHIM_ERROR_ARGUMENT,
                           "%zu rows with a %s_pitch of %zu are larger than any memory: check the height and the pitch",
                           rows->height, side, *pitch);
    return CUSHIM_OK;
}

static cushim_status make_plan(const char *call, const cushim_rows *rows, struct plan *plan)
{
    *plan = (struct plan){0};
    if (!rows)
        return cushim_fail_null(call, "the cushim_rows");
    if (!cushim_all_zero(rows->reserved, sizeof rows->reserved))
        return cushim_fail_reserved(call, "cushim_rows");
    plan->copy.WidthInBytes = rows->width;
    plan->copy.Height = rows->height;
    plan->copy.dstPitch = rows->to_pitch;
    plan->copy.srcPitch = rows->from_pitch;
    cushim_status status = measure(call, "to", rows, &plan->copy.dstPitch, &plan->to_span);
    return status == CUSHIM_OK ? measure(call, "from", rows, &plan->copy.srcPitch, &plan->from_span) : status;
}

static CUmemorytype memory_type(const cushim_buffer *buffer)
{
    return buffer->host ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_DEVICE;
}

static cushim_status plan_target(const char *call, const char *role, struct plan *plan, const cushim_buffer *buffer,
                                 size_t offset)
{
    cushim_status status = cushim_transfer_check_target(call, role, buffer, offset, plan->to_span);
    if (status == CUSHIM_OK) {
        plan->copy.dstMemoryType = memory_type(buffer);
        plan->copy.dstDevice = buffer->address + offset;
    }
    return status;
}

static cushim_status plan_source(const char *call, const char *role, struct plan *plan, const cushim_buffer *buffer,
                                 size_t offset)
{
    cushim_status status = cushim_buffer_check_range(call, role, buffer, offset, plan->from_span);
    if (status == CUSHIM_OK) {
        plan->copy.srcMemoryType = memory_type(buffer);
        plan->copy.srcDevice = buffer->address + offset;
    }
    return status;
}

static cushim_status copy_and_wait(const char *call, const cushim_buffer *buffer, const struct plan *plan,
                                   cushim_stream stream)
{
    struct cushim_scope scope;
    cushim_status status = cushim_transfer_begin(call, buffer, stream, true, &scope);
    if (status == CUSHIM_OK)
        status = CUSHIM_CALL(call, cuMemcpy2DAsync_v2, &plan->copy, stream);
    return cushim_transfer_end(call, status, stream, true, &scope);
}

cushim_status cushim_buffer_write_2d(cushim_buffer *buffer, size_t offset, const void *source, const cushim_rows *rows,
                                     cushim_stream stream)
{
    struct plan plan;
    cushim_status status = make_plan(__func__, rows, &plan);
    if (status == CUSHIM_OK)
        status = plan_target(__func__, "the buffer", &plan, buffer, offset);
    if (status != CUSHIM_OK || plan.to_span == 0)
        return status;
    if (!source)
        return cushim_fail_null(__func__, "the source");
    plan.copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    plan.copy.srcHost = source;
    return copy_and_wait(__func__, buffer, &plan, stream);
}

cushim_status cushim_buffer_read_2d(const cushim_buffer *buffer, size_t offset, void *target, const cushim_rows *rows,
                                    cushim_stream stream)
{
    struct plan plan;
    cushim_status status = make_plan(__func__, rows, &plan);
    if (status == CUSHIM_OK)
        status = plan_source(__func__, "the buffer", &plan, buffer, offset);
    if (status != CUSHIM_OK || plan.from_span == 0)
        return status;
    if (!target)
        return cushim_fail_null(__func__, "the target");
    plan.copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    plan.copy.dstHost = target;
    return copy_and_wait(__func__, buffer, &plan, stream);
}

/* Row by row, since the two halves of one frame interleave without touching. */
static bool rows_overlap(const struct plan *plan)
{
    const CUDA_MEMCPY2D *copy = &plan->copy;
    cushim_address to = copy->dstDevice, from = copy->srcDevice;
    if (to >= from + plan->from_span || from >= to + plan->to_span)
        return false;
    for (size_t to_row = 0, from_row = 0; to_row < copy->Height && from_row < copy->Height;) {
        if (to + to_row * copy->dstPitch + copy->WidthInBytes <= from + from_row * copy->srcPitch)
            to_row++;
        else if (from + from_row * copy->srcPitch + copy->WidthInBytes <= to + to_row * copy->dstPitch)
            from_row++;
        else
            return true;
    }
    return false;
}

static cushim_status copy_by_peer(const char *call, const CUDA_MEMCPY2D *flat, const cushim_device *to,
                                  const cushim_device *from, cushim_stream stream)
{
    CUDA_MEMCPY3D_PEER copy = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = flat->srcDevice,
        .srcContext = from->context,
        .srcPitch = flat->srcPitch,
        .srcHeight = flat->Height,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = flat->dstDevice,
        .dstContext = to->context,
        .dstPitch = flat->dstPitch,
        .dstHeight = flat->Height,
        .WidthInBytes = flat->WidthInBytes,
        .Height = flat->Height,
        .Depth = 1,
    };
    return CUSHIM_CALL(call, cuMemcpy3DPeerAsync, &copy, stream);
}

cushim_status cushim_buffer_copy_2d(cushim_buffer *to, size_t to_offset, const cushim_buffer *from, size_t from_offset,
                                    const cushim_rows *rows, cushim_stream stream)
{
    struct plan plan;
    cushim_status status = make_plan(__func__, rows, &plan);
    if (status == CUSHIM_OK)
        status = plan_target(__func__, "the target", &plan, to, to_offset);
    if (status == CUSHIM_OK)
        status = plan_source(__func__, "the source", &plan, from, from_offset);
    if (status != CUSHIM_OK || plan.to_span == 0)
        return status;
    if (rows_overlap(&plan))
        return cushim_transfer_fail_overlap(__func__);

    struct cushim_scope scope = {0};
    bool by_peer;
    status = cushim_transfer_begin_between(__func__, to, from, stream, &scope, &by_peer);
    if (status == CUSHIM_OK)
        status = by_peer ? copy_by_peer(__func__, &plan.copy, to->device, from->device, stream)
                         : CUSHIM_CALL(__func__, cuMemcpy2DAsync_v2, &plan.copy, stream);
    cushim_leave(&scope);
    return status;
}
