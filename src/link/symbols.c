#include "link/symbols.h"

#include <stdlib.h>

#include "os/text.h"
#include "ptx/read.h"

#define WHOLE(token) (int)(token).length, (token).text

static size_t hash_of(const link_part *scope, const ptx_token *name)
{
    return cushim_hash_bytes(name->text, name->length) + cushim_hash_number(scope ? scope->number + 1 : 0);
}

static link_symbol *find_in(const link_set *set, const link_part *scope, const ptx_token *name)
{
    for (struct cushim_link *link = cushim_index_first(&set->symbols, hash_of(scope, name)); link;
         link = cushim_index_next(link)) {
        link_symbol *symbol = (link_symbol *)link;
        const ptx_token *own = &symbol->first.item->name;
        if (symbol->scope == scope && own->length == name->length && memcmp(own->text, name->text, name->length) == 0)
            return symbol;
    }
    return NULL;
}

link_symbol *cushim_link_find(const link_set *set, const link_part *part, const ptx_token *name)
{
    link_symbol *local = find_in(set, part, name);
    return local ? local : find_in(set, NULL, name);
}

static link_symbol *add_symbol(link_set *set, const link_part *scope, link_mention first)
{
    link_symbol *symbol = malloc(sizeof *symbol);
    if (!symbol)
        return NULL;
    *symbol = (link_symbol){.scope = scope, .first = first};
    cushim_index_add(&set->symbols, &symbol->link, hash_of(scope, &first.item->name));
    return symbol;
}

static void complain(link_set *set, const char *complaint, link_mention now, const char *verb, link_mention earlier)
{
    cushim_text_print(&set->log, "error   : %s '%.*s' in '%s', first %s in '%s'\n", complaint, WHOLE(now.item->name),
                      now.part->name, verb, earlier.part->name);
}

static void compare_shapes(link_set *set, link_mention now, link_mention earlier)
{
    const outline_item *a = now.item, *b = earlier.item;
    if (a->kind == ITEM_ALIAS || b->kind == ITEM_ALIAS || a->size == b->size)
        return;
    if (a->kind != ITEM_VARIABLE && b->kind != ITEM_VARIABLE) {
        if (!now.part->is_machine_code && !earlier.part->is_machine_code)
            complain(set, "Prototype doesn't match for", now, "defined", earlier);
    } else if (a->kind != b->kind ||
               (a->size && b->size && a->linkage != LINKAGE_COMMON && b->linkage != LINKAGE_COMMON)) {
        complain(set, "Size doesn't match for", now, "specified", earlier);
    }
}

/* An alias has the linkage of its prototype. */
static item_linkage strength_of(const link_symbol *symbol, const outline_item *item)
{
    return item->kind == ITEM_ALIAS ? symbol->first.item->linkage : item->linkage;
}

static void define(link_set *set, link_symbol *symbol, link_mention now)
{
    const outline_item *held = symbol->definition.item;
    item_linkage strength = strength_of(symbol, now.item), held_strength = held ? strength_of(symbol, held) : strength;
    if (!held || strength > held_strength ||
        (strength == LINKAGE_COMMON && held_strength == LINKAGE_COMMON && now.item->size > held->size))
        symbol->definition = now;
    else if (strength == LINKAGE_VISIBLE)
        complain(set, "Multiple definition of", now, "defined", symbol->definition);
}

static bool add_symbols(link_set *set, link_part *part)
{
    const outline_item *items = part->outline.items;
    for (size_t i = 0; i < part->outline.count; i++) {
        link_mention now = {part, &items[i]};
        if (items[i].kind == ITEM_DIRECTIVE)
            continue;
        bool is_local = items[i].linkage == LINKAGE_LOCAL && items[i].kind != ITEM_ALIAS;
        link_symbol *symbol =
            is_local ? find_in(set, part, &items[i].name) : cushim_link_find(set, part, &items[i].name);
        if (!symbol && !(symbol = add_symbol(set, is_local ? part : NULL, now)))
            return false;
        link_mention earlier = symbol->definition.item ? symbol->definition : symbol->first;
        if (items[i].defines)
            define(set, symbol, now);
        if (earlier.part != part)
            compare_shapes(set, now, earlier);
    }
    return !set->log.size && !set->log.failed;
}

bool cushim_link_add(link_set *set, const char *name, link_text text, bool is_machine_code)
{
    link_part *part = malloc(sizeof *part);
    if (!part) {
        free(text.data);
        return false;
    }
    *part = (link_part){.name = strndup(name, strlen(name)),
                        .text = text.data,
                        .number = set->last ? set->last->number + 1 : 0,
                        .is_machine_code = is_machine_code};
    *(set->last ? &set->last->next : &set->first) = part;
    set->last = part;
    cushim_code_error error;
    if (!part->name)
        return false;
    if (cushim_ptx_outline(text.data, text.size, &part->outline, &error))
        return add_symbols(set, part);
    if (error.fault != CUSHIM_CODE_NO_MEMORY)
        cushim_text_print(&set->log, "error   : in '%s', %s\n", name, error.text);
    return false;
}

static void reach(link_symbol *symbol, link_symbol **waiting)
{
    if (!symbol || symbol->is_reached)
        return;
    symbol->is_reached = true;
    symbol->next_reached = *waiting;
    *waiting = symbol;
}

static void reach_names(const link_set *set, const link_part *part, token_walk walk, link_symbol **waiting)
{
    for (token_role role; (role = cushim_ptx_next_role(&walk)) != ROLE_END;) {
        if (role == ROLE_NAME && *walk.token.text != '%')
            reach(cushim_link_find(set, part, &walk.token), waiting);
    }
}

/* It is not known what a function in machine code calls, so it needs every function that its cubin lacks. */
static void reach_externals(const link_set *set, link_part *part, link_symbol **waiting)
{
    for (size_t i = 0; !part->is_needed && i < part->outline.count; i++) {
        if (part->outline.items[i].linkage == LINKAGE_EXTERN)
            reach(cushim_link_find(set, part, &part->outline.items[i].name), waiting);
    }
    part->is_needed = true;
}

/* Marks all that the kernels and variables of one kind of module use. True if that includes machine code. */
static bool reach_from(link_set *set, bool from_machine_code, bool *has_kernel)
{
    link_symbol *waiting = NULL;
    for (link_part *part = set->first; part; part = part->next) {
        for (size_t i = 0; part->is_machine_code == from_machine_code && i < part->outline.count; i++) {
            const outline_item *item = &part->outline.items[i];
            *has_kernel |= item->kind == ITEM_KERNEL;
            if (item->kind == ITEM_KERNEL || item->kind == ITEM_VARIABLE)
                reach(cushim_link_find(set, part, &item->name), &waiting);
        }
    }
    bool reaches_machine_code = false;
    while (waiting) {
        link_mention found = waiting->definition;
        waiting = waiting->next_reached;
        if (found.item && found.part->is_machine_code && found.item->kind != ITEM_VARIABLE) {
            reaches_machine_code = true;
            reach_externals(set, found.part, &waiting);
        } else if (found.item) {
            reach_names(set, found.part, cushim_ptx_walk(found.item->rest, false), &waiting);
            reach_names(set, found.part, cushim_ptx_walk(found.item->body, true), &waiting);
        }
    }
    return reaches_machine_code;
}

static bool needs_no_definition(const outline_item *item)
{
    return item->kind == ITEM_VARIABLE ? item->is_shared && !item->size
                                       : cushim_ptx_driver_provides(item->name.text, item->name.length);
}

/* A local symbol keeps its name if it is the first to want it, so that the host can look it up. */
static void publish(link_set *set, link_symbol *local)
{
    const ptx_token *name = &local->first.item->name;
    local->is_renamed = find_in(set, NULL, name) != NULL;
    if (local->is_renamed)
        return;
    cushim_index_remove(&set->symbols, &local->link);
    local->scope = NULL;
    cushim_index_add(&set->symbols, &local->link, hash_of(NULL, name));
}

bool cushim_link_resolve(link_set *set)
{
    bool has_ptx_kernel = false, has_other_kernel = false;
    bool needs_machine_code = reach_from(set, false, &has_ptx_kernel);
    reach_from(set, true, &has_other_kernel);
    set->runs_from_ptx = !needs_machine_code && (has_ptx_kernel || !has_other_kernel);
    for (const link_part *part = set->first; part; part = part->next) {
        for (size_t i = 0; i < part->outline.count; i++) {
            const outline_item *item = &part->outline.items[i];
            link_symbol *symbol = item->kind == ITEM_DIRECTIVE ? NULL : cushim_link_find(set, part, &item->name);
            if (!symbol || symbol->first.item != item)
                continue;
            if (symbol->is_reached && !symbol->definition.item && !needs_no_definition(item))
                cushim_text_print(&set->log, "error   : Undefined reference to '%.*s' in '%s'\n", WHOLE(item->name),
                                  part->name);
            if (symbol->scope)
                publish(set, symbol);
        }
    }
    return !set->log.size && !set->log.failed;
}

static void free_symbol(struct cushim_link *link)
{
    free(link);
}

void cushim_link_free(link_set *set)
{
    cushim_index_clear(&set->symbols, free_symbol);
    for (link_part *part = set->first, *next; part; part = next) {
        next = part->next;
        free(part->outline.items);
        free(part->name);
        free(part->text);
        free(part);
    }
    free(set->log.data);
    *set = (link_set){0};
}
