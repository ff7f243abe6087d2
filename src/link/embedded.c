/*
 * ptxas keeps the PTX line for line, with a NUL after each, but empties the lines of .loc and .file. One line table
 * maps the machine code to those lines, and another maps it to the source. Together they give a .loc for each
 * instruction that became machine code. The others get that of the instruction before.
 */
#include "link/embedded.h"

#include <stdlib.h>

#include "link/line_table.h"
#include "link/merge.h"
#include "os/text.h"
#include "ptx/read.h"

#define TEXT_SECTION ".nv_debug_ptx_txt"

enum {
    MOST_INLINED_CALLS = 32
};

/* The line of PTX, in one of the texts, that an address came from. */
typedef struct {
    const char *section; /* "" if the cubin has only one text */
    uint32_t line;
    const line_row *source;
} origin;

typedef struct {
    line_table source, ptx;
    origin *origins; /* in order of section and line */
    size_t origin_count;
    size_t *named_in; /* for each source file, 1 + the index of the last section whose text named it */
} line_map;

static int compare_places(const line_row *a, const line_row *b)
{
    if (a->function != b->function)
        return a->function > b->function ? 1 : -1;
    return (a->address > b->address) - (a->address < b->address);
}

static int by_place(const void *left, const void *right)
{
    const line_row *a = *(const line_row *const *)left, *b = *(const line_row *const *)right;
    int order = compare_places(a, b);
    return order ? order : (a > b) - (a < b);
}

static int compare_lines(const origin *a, const origin *b)
{
    int order = strcmp(a->section, b->section);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int by_line(const void *left, const void *right)
{
    const origin *a = left, *b = right;
    int order = compare_lines(a, b);
    return order ? order : (a->source > b->source) - (a->source < b->source);
}

static const line_row **sorted_rows(const line_table *table)
{
    const line_row **rows = calloc(table->row_count + 1, sizeof *rows);
    for (size_t i = 0; rows && i < table->row_count; i++)
        rows[i] = &table->rows[i];
    if (rows)
        qsort(rows, table->row_count, sizeof *rows, by_place);
    return rows;
}

static void join_tables(line_map *map, const line_row **sources, const line_row **lines)
{
    for (size_t i = 0, next = 0; i < map->ptx.row_count; i++) {
        const line_row *row = lines[i];
        while (next < map->source.row_count && compare_places(sources[next], row) <= 0)
            next++;
        const line_row *source = next ? sources[next - 1] : NULL;
        bool covers_code = i + 1 == map->ptx.row_count || compare_places(row, lines[i + 1]) != 0;
        if (covers_code && source && source->function == row->function && source->file)
            map->origins[map->origin_count++] =
                (origin){row->file ? map->ptx.files[row->file - 1].name : "", row->line, source};
    }
    qsort(map->origins, map->origin_count, sizeof *map->origins, by_line);
}

static bool read_map(const cubin_file *cubin, line_map *map, cushim_code_error *error)
{
    if (!cushim_line_table_read(cubin, ".debug_line", &map->source, error) ||
        !cushim_line_table_read(cubin, ".nv_debug_line_sass", &map->ptx, error))
        return false;
    const line_row **sources = sorted_rows(&map->source), **lines = sorted_rows(&map->ptx);
    map->origins = calloc(map->ptx.row_count + 1, sizeof *map->origins);
    map->named_in = calloc(map->source.file_count + 1, sizeof *map->named_in);
    bool allocated = sources && lines && map->origins && map->named_in;
    if (allocated)
        join_tables(map, sources, lines);
    free(sources);
    free(lines);
    return allocated || FAIL_NO_MEMORY(error);
}

/* The source of the first machine code that came from this line, or NULL. */
static const line_row *source_of(const line_map *map, const origin *wanted)
{
    size_t low = 0;
    for (size_t high = map->origin_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_lines(&map->origins[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->origin_count && compare_lines(&map->origins[low], wanted) == 0 ? map->origins[low].source : NULL;
}

/* A PTX string has no escapes, and must be ASCII. */
static void add_quotable(link_text *text, const char *words)
{
    for (size_t i = 0; words[i] && i < FILENAME_MAX; i++)
        cushim_text_add(text, words[i] >= ' ' && words[i] <= '~' && words[i] != '"' ? &words[i] : "?", 1);
}

typedef struct {
    line_map *map;
    size_t section;
    origin place; /* of the current token */
    const char *counted, *copied;
    link_text *text, files;
} restorer;

static void name_file(restorer *state, size_t number)
{
    const line_file *file = &state->map->source.files[number - 1];
    if (state->map->named_in[number - 1] == state->section + 1)
        return;
    state->map->named_in[number - 1] = state->section + 1;
    cushim_text_print(&state->files, ".file %zu \"", number);
    if (file->folder && file->name[0] != '/') {
        add_quotable(&state->files, file->folder);
        cushim_text_add(&state->files, "/", 1);
    }
    add_quotable(&state->files, file->name);
    cushim_text_add(&state->files, "\"\n", 2);
}

/* As compilers do, this gives each inlined call a .loc, from the outermost in. All go on the instruction's line. */
static void add_location(restorer *state, const line_row *row)
{
    const line_row *calls[MOST_INLINED_CALLS], *rows = state->map->source.rows;
    size_t count = 0;
    for (; row && row->file && count < MOST_INLINED_CALLS; row = row->inlined_at ? &rows[row->inlined_at - 1] : NULL)
        calls[count++] = row;
    for (size_t i = count; i-- > 0;) {
        name_file(state, calls[i]->file);
        cushim_text_print(state->text, ".loc %zu %u 0", calls[i]->file, calls[i]->line);
        if (i + 1 < count)
            cushim_text_print(state->text, ", function_name $unknown, inlined_at %zu %u 0", calls[i + 1]->file,
                              calls[i + 1]->line);
        cushim_text_add(state->text, " ", 1);
    }
}

static void restore_body(restorer *state, text_range body)
{
    const char *instruction = NULL; /* the current one, until its source is found */
    const line_row *last = NULL;
    uint32_t tried = 0;
    token_walk walk = cushim_ptx_walk(body, true);
    for (token_role role; (role = cushim_ptx_next_role(&walk)) != ROLE_END;) {
        for (; state->counted < walk.token.text; state->counted++)
            state->place.line += *state->counted == '\n';
        instruction = role == ROLE_INSTRUCTION ? walk.token.text : instruction;
        const line_row *source =
            instruction && tried != state->place.line ? source_of(state->map, &state->place) : NULL;
        tried = instruction ? state->place.line : tried;
        if (source && source != last) {
            cushim_text_add(state->text, state->copied, (size_t)(instruction - state->copied));
            state->copied = instruction;
            add_location(state, last = source);
        }
        instruction = source || ptx_is(&walk.token, ";") ? NULL : instruction;
    }
}

static bool restore_text(const cubin_file *cubin, size_t index, line_map *map, link_text *text,
                         cushim_code_error *error)
{
    elf_section section = cushim_cubin_section(cubin, index);
    size_t size = (size_t)section.size;
    char *lines = calloc(size + 1, 1);
    if (!lines)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < size; i++)
        lines[i] = (char)(cubin->data[section.offset + i] ? cubin->data[section.offset + i] : '\n');
    const char *name = cubin_section_name(cubin, &section);
    restorer state = {map, index, {map->ptx.file_count ? name : "", 1, NULL}, lines, lines, text, {0}};
    ptx_outline outline;
    cushim_code_error cause = {0};
    cushim_ptx_outline(lines, size, &outline, &cause);
    for (size_t i = 0; i < outline.count; i++)
        restore_body(&state, outline.items[i].body);
    cushim_text_add(text, state.copied, (size_t)(lines + size - state.copied));
    if (state.files.size)
        cushim_text_add(text, state.files.data, state.files.size);
    text->failed |= state.files.failed || cause.fault == CUSHIM_CODE_NO_MEMORY;
    free(state.files.data);
    free(outline.items);
    free(lines);
    return cushim_text_finish(text, error);
}

/* The next section of text after @p index, or 0. */
static size_t next_text(const cubin_file *cubin, size_t index)
{
    while (++index < cubin->section_count) {
        elf_section section = cushim_cubin_section(cubin, index);
        if (cubin_section_has_bytes(&section) && section.size &&
            strncmp(cubin_section_name(cubin, &section), TEXT_SECTION, strlen(TEXT_SECTION)) == 0)
            return index;
    }
    return 0;
}

static bool link_texts(const cubin_file *cubin, line_map *map, link_text *text, cushim_code_error *error)
{
    link_set set = {0};
    cushim_code_error cause = {0};
    uint64_t total = 0;
    bool sound = true;
    for (size_t i = 0; sound && (i = next_text(cubin, i));) {
        link_text part = {0};
        total += cushim_cubin_section(cubin, i).size; /* damaged sections could all be the same bytes */
        sound = total <= cubin->size && restore_text(cubin, i, map, &part, &cause) &&
                cushim_ptx_check_part(part.data, part.size, &cause);
        if (!sound)
            free(part.data);
        else if (!(sound = cushim_link_add(&set, "", part, false)) && !set.log.size)
            cause.fault = CUSHIM_CODE_NO_MEMORY;
    }
    if (sound && cushim_link_resolve(&set))
        cushim_link_merge(&set, text);
    cushim_link_free(&set);
    text->failed |= cause.fault == CUSHIM_CODE_NO_MEMORY;
    return !text->failed || cushim_text_finish(text, error);
}

bool cushim_cubin_embedded_ptx(const cubin_file *cubin, link_text *text, cushim_code_error *error)
{
    *text = (link_text){0};
    size_t first = next_text(cubin, 0);
    line_map map = {0};
    bool done = !first || (read_map(cubin, &map, error) &&
                           (next_text(cubin, first) ? link_texts(cubin, &map, text, error)
                                                    : restore_text(cubin, first, &map, text, error)));
    cushim_line_table_free(&map.source);
    cushim_line_table_free(&map.ptx);
    free(map.origins);
    free(map.named_in);
    return done;
}
