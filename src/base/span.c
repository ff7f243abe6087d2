#include "base/span.h"

#include "base/index.h"

void *cushim_span_find(const struct cushim_span *root, uintptr_t start, size_t size)
{
    const struct cushim_span *first = NULL; /* the lowest span that ends after the start */
    while (root) {
        bool ends_after = root->start + root->size > start;
        first = ends_after ? root : first;
        root = ends_after ? root->lower : root->higher;
    }
    return first && (first->start <= start || first->start - start < size) ? first->owner : NULL;
}

/* Two spans can start at one address: if the host unmaps registered memory, later memory may get its place. */
static bool is_lower(const struct cushim_span *span, const struct cushim_span *other)
{
    return span->start != other->start ? span->start < other->start : (uintptr_t)span < (uintptr_t)other;
}

/* The tree is a treap: a parent outranks its children, and since ranks are as good as random, that balances it. */
static bool outranks(const struct cushim_span *span, const struct cushim_span *other)
{
    return cushim_hash_bytes(&span->start, sizeof span->start) > cushim_hash_bytes(&other->start, sizeof other->start);
}

void cushim_span_add(struct cushim_span **root, struct cushim_span *span)
{
    while (*root && outranks(*root, span))
        root = is_lower(span, *root) ? &(*root)->lower : &(*root)->higher;
    struct cushim_span **lower = &span->lower, **higher = &span->higher;
    for (struct cushim_span *rest = *root; rest;) {
        if (is_lower(rest, span)) {
            *lower = rest;
            rest = *(lower = &rest->higher);
        } else {
            *higher = rest;
            rest = *(higher = &rest->lower);
        }
    }
    *lower = *higher = NULL;
    *root = span;
}

void cushim_span_remove(struct cushim_span **root, const struct cushim_span *span)
{
    while (*root != span)
        root = is_lower(span, *root) ? &(*root)->lower : &(*root)->higher;
    struct cushim_span *lower = span->lower, *higher = span->higher;
    while (lower && higher) {
        if (outranks(lower, higher)) {
            *root = lower;
            lower = *(root = &lower->higher);
        } else {
            *root = higher;
            higher = *(root = &higher->lower);
        }
    }
    *root = lower ? lower : higher;
}
