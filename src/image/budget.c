#include "image/budget.h"

#include <stdlib.h>

#include "os/text.h"

bool cushim_code_spend(code_budget *budget, uint64_t amount)
{
    if (amount > budget->left)
        return FAIL(budget->error, TOO_LARGE, "the image describes over 16 times as much data as it holds");
    budget->left -= amount;
    return true;
}

void *cushim_code_grow(void *items, size_t count, size_t item_size, cushim_code_error *error)
{
    /* The capacity is implied: the array doubles each time that the count reaches a power of two. */
    if (count & (count - 1))
        return items;
    void *grown = count <= SIZE_MAX / 2 / item_size ? realloc(items, (count ? 2 * count : 1) * item_size) : NULL;
    if (!grown)
        (void)FAIL_NO_MEMORY(error);
    return grown;
}

char *cushim_code_copy_name(code_budget *budget, const char *name, size_t length)
{
    if (!cushim_code_spend(budget, length))
        return NULL;
    char *copy = strndup(name, length);
    if (!copy)
        (void)FAIL_NO_MEMORY(budget->error);
    return copy;
}
