/* Gathering a module's facts, for the cubin reader and the PTX parser. */
#pragma once

#include "image/budget.h"
#include "image/mock_only/facts.h"

typedef struct {
    cushim_code_facts *facts;
    code_budget budget;
} facts_builder;

/** Zeroes @p facts. */
facts_builder cushim_code_begin_facts(cushim_code_facts *facts, size_t image_size, cushim_code_error *error);

/* Each returns the new item, zeroed but for its name, or NULL on failure. The next addition may move the item. */
cushim_code_kernel *cushim_code_add_kernel(facts_builder *builder, const char *name, size_t length);
cushim_code_global *cushim_code_add_global(facts_builder *builder, const char *name, size_t length);
cushim_code_global *cushim_code_add_external(facts_builder *builder, const char *name, size_t length);

/** Records that the next eight initial bytes of @p global are the address of @p target, plus @p addend. */
bool cushim_code_add_reference(facts_builder *builder, cushim_code_global *global, const char *target, size_t length,
                               uint64_t addend);

void cushim_code_free_global(cushim_code_global *global);
