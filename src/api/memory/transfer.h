/* The steps that plain and pitched copies share. */
#pragma once

#include "api/memory/buffer.h"
#include "api/stream/stream.h"
#include "os/compiler.h"

/* cushim_buffer_check_range, which also refuses a read-only buffer. */
cushim_status cushim_transfer_check_target(const char *call, const char *role, const cushim_buffer *buffer,
                                           size_t offset, size_t size);

/* Enters the buffer's device to fill it, or to copy to or from host memory. With @p wait it refuses a stream that is
 * capturing. */
cushim_status cushim_transfer_begin(const char *call, const cushim_buffer *buffer, cushim_stream stream, bool wait,
                                    struct cushim_scope *scope);

/* Enters @p to's device to copy between buffers. *by_peer says whether the copy must name both contexts. */
cushim_status cushim_transfer_begin_between(const char *call, const cushim_buffer *to, const cushim_buffer *from,
                                            cushim_stream stream, struct cushim_scope *scope, bool *by_peer);

/* With @p wait, waits for the copy if @p status says that it was queued. Then leaves. */
cushim_status cushim_transfer_end(const char *call, cushim_status status, cushim_stream stream, bool wait,
                                  struct cushim_scope *scope);

CUSHIM_COLD cushim_status cushim_transfer_fail_overlap(const char *call);
