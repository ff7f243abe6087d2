/* Memory and time for reading one image. A small image can describe huge results, so both are limited by its size. */
#pragma once

#include "image/error.h"

typedef struct {
    uint64_t left;
    cushim_code_error *error; /**< where a failure is reported */
} code_budget;

static inline code_budget budget_for(size_t image_size, cushim_code_error *error)
{
    return (code_budget){(16u << 20) + 16 * (uint64_t)image_size, error};
}

/** Takes @p amount, in copied bytes or steps of work, from the budget. Fails if less than that is left. */
bool cushim_code_spend(code_budget *budget, uint64_t amount);

/** A terminated copy, to pass to free(). NULL on failure. */
char *cushim_code_copy_name(code_budget *budget, const char *name, size_t length);

/** Makes room for one more item in an array that only this function has allocated. On failure it returns NULL and
 * leaves the array as it was. */
void *cushim_code_grow(void *items, size_t count, size_t item_size, cushim_code_error *error);
