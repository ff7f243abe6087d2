#include "ptx/decode/builder.h"

#include <stdarg.h>
#include <stdio.h>

#include "ptx/machine/report.h"

enum {
    MAX_REGISTERS = 1 << 22,
    MAX_CONSTANT_BYTES = 1 << 28
};

void cushim_ptx_give_up(ptx_builder *builder, const char *format, ...)
{
    char what[512], where[512] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    if (builder->current.site.ptx_line)
        cushim_ptx_name_site(&builder->request->module->outline, &builder->current.site, where, sizeof where);
    builder->report->verdict = builder->error.fault == CUSHIM_CODE_NO_MEMORY ? PTX_NO_MEMORY : PTX_CANNOT_RUN;
    snprintf(builder->report->text, sizeof builder->report->text, "kernel %.400s cannot run: %s%s%s",
             builder->kernel->name, what, where[0] ? ", at " : "", where);
    longjmp(builder->failed, 1);
}

static void *allocated(ptx_builder *builder, void *bytes)
{
    cushim_ptx_must(builder, bytes || FAIL_NO_MEMORY(&builder->error));
    return bytes;
}

void *cushim_ptx_append(ptx_builder *builder, void *items, size_t count, size_t item_size)
{
    return allocated(builder, cushim_code_grow(items, count, item_size, &builder->error));
}

void *cushim_ptx_take_from(ptx_builder *builder, ptx_pool *pool, size_t size)
{
    return allocated(builder, cushim_ptx_pool_take(pool, size));
}

void *cushim_ptx_keep(ptx_builder *builder, const void *bytes, size_t size)
{
    void *copy = cushim_ptx_take_from(builder, &builder->kernel->pool, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

uint64_t *cushim_ptx_look_up(ptx_builder *builder, ptx_map *map, uint64_t key, uint32_t more_key)
{
    return allocated(builder, cushim_ptx_map_at(map, key, more_key));
}

uint32_t cushim_ptx_new_register(ptx_builder *builder, ptx_operand flags, bool is_temporary)
{
    if (builder->current.registers.count == MAX_REGISTERS)
        cushim_ptx_give_up(builder, "a function uses over %d registers", MAX_REGISTERS);
    *APPEND(builder, builder->current.registers) = (ptx_register){.flags = flags, .is_temporary = is_temporary};
    return (uint32_t)builder->current.registers.count - 1;
}

ptx_operand cushim_ptx_constant(ptx_builder *builder, ptx_constant_kind kind, ptx_operand flags, uint32_t index,
                                uint64_t value)
{
    uint64_t *row = cushim_ptx_look_up(builder, &builder->constant_rows, value, index << 6 | kind << 3 | flags);
    if (!*row) {
        uint32_t *end = &builder->kernel->constant_bytes;
        if (*end > MAX_CONSTANT_BYTES)
            cushim_ptx_give_up(builder, "it has too many different constants");
        *row = *end | flags | OPERAND_CONSTANT;
        *end += (uint32_t)round_up(row_bytes(flags), 64);
        *APPEND(builder, builder->constants) = (ptx_constant){kind, (ptx_operand)*row, index, value};
    }
    return (ptx_operand)*row;
}

ptx_function *cushim_ptx_function_of(ptx_builder *builder, const ptx_node *node)
{
    uint64_t *place = cushim_ptx_look_up(builder, &builder->node_places, (uintptr_t)node, 0);
    if (!*place) {
        ptx_function *function = cushim_ptx_keep(
            builder, &(ptx_function){.node = node, .index = (uint32_t)builder->functions.count}, sizeof *function);
        *APPEND(builder, builder->functions) = function;
        *place = builder->functions.count;
    }
    return builder->functions.items[*place - 1];
}
