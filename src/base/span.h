/* Ranges of addresses, kept in a tree. A NULL root is an empty tree. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct cushim_span {
    uintptr_t start;
    size_t size;
    void *owner;
    struct cushim_span *lower, *higher;
};

/* The owner of the first span that overlaps the range, or NULL. */
void *cushim_span_find(const struct cushim_span *root, uintptr_t start, size_t size);
void cushim_span_add(struct cushim_span **root, struct cushim_span *span);
void cushim_span_remove(struct cushim_span **root, const struct cushim_span *span);
