/* Ranges of addresses, kept in a tree. A NULL root is an empty tree. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct span {
    uintptr_t start;
    size_t size;
    void *owner;
    struct span *lower, *higher;
};

/* The owner of the first span that overlaps the range, or NULL. */
void *cushim_mock_span_find(const struct span *root, uintptr_t start, size_t size);
void cushim_mock_span_add(struct span **root, struct span *span);
void cushim_mock_span_remove(struct span **root, const struct span *span);
