#include "link/line_table.h"

#include <stdlib.h>

#include "image/budget.h"
#include "os/text.h"

enum {
    OP_EXTENDED = 0,
    OP_COPY = 1,
    OP_ADVANCE_ADDRESS = 2,
    OP_ADVANCE_LINE = 3,
    OP_SET_FILE = 4,
    OP_ADD_CONSTANT = 8,
    OP_ADD_FIXED = 9,

    EXTENDED_END_SEQUENCE = 1,
    EXTENDED_SET_ADDRESS = 2,
    EXTENDED_INLINED_AT = 0x90 /* NVIDIA's own: the number of the caller's row in this sequence, from 1 */
};

/* Past its end, it gives zeros. */
typedef struct {
    const unsigned char *at, *end;
} cursor;

typedef struct {
    uint64_t offset;
    uint32_t symbol;
} relocation;

typedef struct {
    line_table *table;
    cushim_code_error *error;
    const unsigned char *section;
    relocation *relocations;
    size_t relocation_count;

    /* Of the unit that is being read. */
    unsigned step, line_range, first_special;
    int line_base;
    const unsigned char *operand_counts;
    size_t first_file, first_row;
    line_row row;
} reader;

static cursor take_bytes(cursor *from, uint64_t count)
{
    cursor taken = {from->at, count < (uint64_t)(from->end - from->at) ? from->at + count : from->end};
    from->at = taken.end;
    return taken;
}

static uint64_t take_fixed(cursor *from, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size && from->at < from->end; i++)
        value |= (uint64_t)*from->at++ << 8 * i;
    return value;
}

static uint64_t take_variable(cursor *from, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_fixed(from, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* NULL for the empty string that ends a list. */
static const char *take_string(cursor *from)
{
    size_t room = (size_t)(from->end - from->at), length = strnlen((const char *)from->at, room);
    const char *string = (const char *)take_bytes(from, length + 1).at;
    return length && length < room ? string : NULL;
}

static bool read_files(reader *state, cursor header)
{
    line_table *table = state->table;
    const char **folders = malloc(((size_t)(header.end - header.at) / 2 + 1) * sizeof *folders);
    if (!folders)
        return FAIL_NO_MEMORY(state->error);
    size_t folder_count = 0;
    while ((folders[folder_count] = take_string(&header)))
        folder_count++;
    state->first_file = table->file_count;
    const char *name;
    for (line_file *files; (name = take_string(&header)); table->files = files) {
        if (!(files = cushim_code_grow(table->files, table->file_count, sizeof *files, state->error)))
            break;
        uint64_t folder = take_variable(&header, false);
        files[table->file_count++] = (line_file){folder - 1 < folder_count ? folders[folder - 1] : NULL, name};
        take_variable(&header, false); /* its time */
        take_variable(&header, false); /* its size */
    }
    free(folders);
    return !name;
}

static void set_file(reader *state, uint64_t number)
{
    state->row.file = number - 1 < state->table->file_count - state->first_file ? state->first_file + number : 0;
}

static void start_sequence(reader *state)
{
    state->row = (line_row){.line = 1};
    state->first_row = state->table->row_count;
    set_file(state, 1);
}

static bool add_row(reader *state)
{
    line_table *table = state->table;
    line_row *rows = cushim_code_grow(table->rows, table->row_count, sizeof *rows, state->error);
    if (!rows)
        return false;
    table->rows = rows;
    rows[table->row_count++] = state->row;
    return true;
}

static int by_offset(const void *left, const void *right)
{
    const relocation *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void run_extended(reader *state, cursor operation)
{
    uint64_t code = take_fixed(&operation, 1);
    if (code == EXTENDED_END_SEQUENCE) {
        start_sequence(state);
    } else if (code == EXTENDED_SET_ADDRESS) {
        /* Every function starts at 0, so only the relocation tells which one this is. */
        relocation wanted = {.offset = (uint64_t)(operation.at - state->section)};
        const relocation *found =
            bsearch(&wanted, state->relocations, state->relocation_count, sizeof wanted, by_offset);
        state->row.function = found ? found->symbol : 0;
        state->row.address = take_fixed(&operation, 8);
    } else if (code == EXTENDED_INLINED_AT) {
        uint64_t number = take_variable(&operation, false);
        state->row.inlined_at = number - 1 < state->table->row_count - state->first_row ? state->first_row + number : 0;
    }
}

static bool run_operation(reader *state, cursor *program)
{
    line_row *row = &state->row;
    unsigned code = (unsigned)take_fixed(program, 1);
    if (code >= state->first_special) {
        row->address += (uint64_t)((code - state->first_special) / state->line_range) * state->step;
        row->line += (uint32_t)(state->line_base + (int)((code - state->first_special) % state->line_range));
        return add_row(state);
    }
    if (code == OP_COPY)
        return add_row(state);
    if (code == OP_EXTENDED)
        run_extended(state, take_bytes(program, take_variable(program, false)));
    else if (code == OP_ADVANCE_ADDRESS)
        row->address += take_variable(program, false) * state->step;
    else if (code == OP_ADVANCE_LINE)
        row->line += (uint32_t)take_variable(program, true);
    else if (code == OP_SET_FILE)
        set_file(state, take_variable(program, false));
    else if (code == OP_ADD_CONSTANT)
        row->address += (uint64_t)((255 - state->first_special) / state->line_range) * state->step;
    else if (code == OP_ADD_FIXED)
        row->address += take_fixed(program, 2);
    else
        for (unsigned i = 0; i < state->operand_counts[code - 1]; i++)
            take_variable(program, false);
    return true;
}

static bool read_unit(reader *state, cursor unit)
{
    uint64_t version = take_fixed(&unit, 2);
    cursor header = take_bytes(&unit, take_fixed(&unit, 4));
    state->step = (unsigned)take_fixed(&header, 1);
    take_fixed(&header, 1); /* whether a row starts a statement */
    state->line_base = ((int)take_fixed(&header, 1) ^ 0x80) - 0x80;
    state->line_range = (unsigned)take_fixed(&header, 1);
    state->first_special = (unsigned)take_fixed(&header, 1);
    state->operand_counts = take_bytes(&header, state->first_special - 1).at;
    if (version < 2 || version > 3 || !state->line_range || header.at == header.end)
        return true;
    bool read = read_files(state, header);
    start_sequence(state);
    while (read && unit.at < unit.end)
        read = run_operation(state, &unit);
    return read;
}

static bool read_relocations(reader *state, const cubin_file *cubin, size_t target)
{
    elf_section section = {0};
    size_t stride = 0;
    for (size_t i = 0; i < cubin->section_count && !stride; i++) {
        section = cushim_cubin_section(cubin, i);
        stride = section.info == target ? elf_relocation_size(&section) : 0;
    }
    state->relocation_count = stride ? (size_t)section.size / stride : 0;
    if (!(state->relocations = calloc(state->relocation_count + 1, sizeof *state->relocations)))
        return FAIL_NO_MEMORY(state->error);
    for (size_t i = 0; i < state->relocation_count; i++) {
        const unsigned char *at = cubin->data + section.offset + i * stride;
        state->relocations[i] = (relocation){load64(at), load32(at + ELF_RELOCATION_SYMBOL_AT)};
    }
    qsort(state->relocations, state->relocation_count, sizeof *state->relocations, by_offset);
    return true;
}

bool cushim_line_table_read(const cubin_file *cubin, const char *name, line_table *table, cushim_code_error *error)
{
    *table = (line_table){0};
    for (size_t i = 0; i < cubin->section_count; i++) {
        elf_section section = cushim_cubin_section(cubin, i);
        if (!cubin_section_has_bytes(&section) || !section.size ||
            strcmp(cubin_section_name(cubin, &section), name) != 0)
            continue;
        reader state = {.table = table, .error = error, .section = cubin->data + section.offset};
        bool read = read_relocations(&state, cubin, i);
        for (cursor rest = {state.section, state.section + section.size}; read && rest.at < rest.end;)
            read = read_unit(&state, take_bytes(&rest, take_fixed(&rest, 4)));
        free(state.relocations);
        return read;
    }
    return true;
}

void cushim_line_table_free(line_table *table)
{
    free(table->files);
    free(table->rows);
}
