#include "link/merge.h"

enum {
    OLDEST_VERSION = 60,
    OLDEST_ARCH = 50,
    MOST_FILES_IN_A_PART = 1 << 20
};

typedef struct {
    const link_set *set;
    link_text *text;
    const link_part *part;
    size_t dollars;                /* a run of this many is in no name, so a name that has it is new */
    uint64_t first_file, file_end; /* the numbers that this module's files get */
} merger;

static void add_range(link_text *text, const char *start, const char *end)
{
    cushim_text_add(text, start, (size_t)(end - start));
}

static void add_newlines(link_text *text, const char *start, const char *end)
{
    for (; start < end; start++) {
        if (*start == '\n')
            cushim_text_add(text, "\n", 1);
    }
}

static void add_file_number(merger *state, const ptx_token *token)
{
    uint64_t number = 0;
    cushim_ptx_integer(token, &number);
    number = state->first_file + number % MOST_FILES_IN_A_PART;
    state->file_end = max64(state->file_end, number + 1);
    cushim_text_print(state->text, "%llu", (unsigned long long)number);
}

/* Copies a range with this module's new names and file numbers. */
static void copy(merger *state, text_range range, bool has_statements)
{
    token_walk walk = cushim_ptx_walk(range, has_statements);
    const ptx_token *token = &walk.token;
    for (token_role role; (role = cushim_ptx_next_role(&walk)) != ROLE_END;) {
        const link_symbol *symbol = role == ROLE_NAME ? cushim_link_find(state->set, state->part, token) : NULL;
        if (role != ROLE_FILE_NUMBER && !(symbol && symbol->is_renamed))
            continue;
        add_range(state->text, range.start, token->text);
        range.start = token->text + token->length;
        if (role == ROLE_FILE_NUMBER) {
            add_file_number(state, token);
            continue;
        }
        add_range(state->text, token->text, range.start);
        for (size_t i = 0; i < state->dollars; i++)
            cushim_text_add(state->text, "$", 1);
        cushim_text_print(state->text, "%zu", state->part->number);
    }
    add_range(state->text, range.start, range.end);
}

static void add_heading(merger *state, const outline_item *item, item_linkage linkage)
{
    static const char *const words[] = {"", ".extern ", ".weak ", ".common ", ".visible "};
    cushim_text_print(state->text, "%s", words[linkage]);
    copy(state, item->type, false);
    copy(state, item->shape, false);
}

static void add_whole(merger *state, const outline_item *item)
{
    add_heading(state, item, item->linkage);
    copy(state, item->rest, item->kind == ITEM_DIRECTIVE);
    copy(state, item->body, true);
    if (item->kind == ITEM_VARIABLE || (!item->defines && item->kind != ITEM_DIRECTIVE))
        cushim_text_add(state->text, ";", 1);
}

/* Gives the end of the part of the item's own text that it has written. */
static const char *add_item(merger *state, const outline_item *item)
{
    const link_symbol *symbol =
        item->kind == ITEM_DIRECTIVE ? NULL : cushim_link_find(state->set, state->part, &item->name);
    const outline_item *definition = symbol ? symbol->definition.item : NULL;
    bool is_first = symbol && symbol->first.item == item;
    /* Shared memory has no initialiser, so its definition can move up. An .extern one would mean dynamic memory. */
    if (definition && definition->is_shared) {
        if (is_first)
            add_whole(state, definition);
        return is_first ? item->body.end : item->type.start;
    }
    if (definition && definition != item && is_first) {
        add_heading(state, item, item->kind == ITEM_VARIABLE ? LINKAGE_EXTERN : definition->linkage);
        cushim_text_add(state->text, ";", 1);
        return item->shape.end;
    }
    if (definition && definition != item)
        return item->type.start;
    add_whole(state, item);
    return item->body.end;
}

static void add_part(merger *state)
{
    const char *done = state->part->text;
    for (size_t i = 0; i < state->part->outline.count; i++) {
        const outline_item *item = &state->part->outline.items[i];
        add_newlines(state->text, done, item->type.start);
        cushim_text_add(state->text, " ", 1);
        const char *end = add_item(state, item);
        done = end > done ? end : done;
    }
    cushim_text_add(state->text, "\n", 1);
    state->first_file = state->file_end;
}

static size_t longest_run_of_dollars(const ptx_outline *outline, size_t longest)
{
    for (size_t i = 0; i < outline->count; i++) {
        const ptx_token *name = &outline->items[i].name;
        for (size_t at = 0, run = 0; at < name->length; at++) {
            run = name->text[at] == '$' ? run + 1 : 0;
            longest = run > longest ? run : longest;
        }
    }
    return longest;
}

void cushim_link_merge(const link_set *set, link_text *text)
{
    merger state = {.set = set, .text = text};
    cushim_code_target target = {.arch = OLDEST_ARCH, .ptx_version = OLDEST_VERSION};
    for (const link_part *part = set->first; part; part = part->next) {
        const cushim_code_target *own = &part->outline.target;
        if (own->arch > target.arch || (own->arch == target.arch && own->suffix)) {
            target.arch = own->arch;
            target.suffix = own->suffix;
        }
        target.ptx_version = (unsigned)max64(target.ptx_version, own->ptx_version);
        state.dollars = longest_run_of_dollars(&part->outline, state.dollars);
    }
    state.dollars++;
    cushim_text_print(text, ".version %u.%u .target sm_%u%.1s .address_size 64", target.ptx_version / 10,
                      target.ptx_version % 10, target.arch, &target.suffix);
    for (state.part = set->first; state.part; state.part = state.part->next)
        add_part(&state);
}
