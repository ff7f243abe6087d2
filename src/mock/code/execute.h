/* A launch of a kernel that has no body: its PTX runs, or the user is told why it cannot. */
#pragma once

#include "mock/code/body.h"
#include "mock/code/function.h"
#include "mock/code/kernel_work.h"

/* Whether a launch would go to the engine, as far as that is known before the kernel is decoded. */
bool cushim_mock_may_execute(const struct function *function);
/* Drops the lock if the kernel runs, and sets @p ran. Gives the fault for the context. */
CUresult cushim_mock_execute(const struct stream *stream, struct function *function, const struct work *work,
                             bool *ran);
