/* Following .loc, so that a report can name a line that the user wrote, not one in a header that it calls. */
#include "ptx/decode/builder.h"

#include <stdio.h>

static bool is_library_file(const ptx_token *name)
{
    static const char *const marks[] = {
        "-linux/include/", "/usr/include/",       "/usr/lib/",     "/lib/clang/",         "/include/c++/",
        "/cccl/",          "/include/crt/",       "/include/cub/", "/include/thrust/",    "/cuda/std/",
        "/cuda/__",        "/cooperative_groups", "_intrinsics.h", "_atomic_functions.h", "_rt.hpp",
        "/cuda_pipeline",  "/cuda_awbarrier",     "/cuda_fp",      "/cuda_bf16",          "/triton/language/",
    };
    char path[512];
    size_t cut = name->length > sizeof path - 2 ? name->length - (sizeof path - 2) : 0;
    snprintf(path, sizeof path, "/%.*s", (int)(name->length - cut), name->text + cut);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strstr(path, marks[i]))
            return true;
    }
    return false;
}

static bool is_users(ptx_builder *builder, ptx_line line)
{
    const ptx_outline *outline = &builder->request->module->outline;
    uint64_t *known = cushim_ptx_look_up(builder, &builder->origins, line.file, 0);
    for (size_t i = 0; !*known && i < outline->file_count; i++) {
        if (outline->files[i].number == line.file)
            *known = 1 + (is_library_file(&outline->files[i].name) ? SITE_LIBRARYS : SITE_USERS);
    }
    return line.line && *known == 1 + SITE_USERS;
}

/* Gives a key for the whole place, its column too. */
static uint64_t read_place(ptx_lexer *lexer, ptx_line *line)
{
    uint64_t numbers[3] = {0};
    for (size_t i = 0; lexer->token.kind == PTX_NUMBER; i++, cushim_ptx_advance(lexer))
        cushim_ptx_integer(&lexer->token, &numbers[i % 3]);
    *line = (ptx_line){(uint32_t)numbers[0], (uint32_t)numbers[1]};
    return numbers[2] << 32 | line->line;
}

static void note(ptx_builder *builder, ptx_map *map, uint64_t key, ptx_line place, ptx_line line)
{
    *cushim_ptx_look_up(builder, map, key, place.file) = (uint64_t)line.file << 32 | line.line;
}

/* What has been noted for a place, or else the place itself. */
static ptx_line recall(ptx_builder *builder, ptx_map *map, uint64_t key, ptx_line place)
{
    uint64_t noted = *cushim_ptx_look_up(builder, map, key, place.file);
    return (uint32_t)noted ? (ptx_line){(uint32_t)(noted >> 32), (uint32_t)noted} : place;
}

/* A place that inlined_at names has had a .loc of its own, which says where that was inlined in turn. */
void cushim_ptx_read_location(ptx_builder *builder)
{
    ptx_lexer *lexer = &builder->current.parser.lexer;
    ptx_line source, outer = {0}, caller = {0};
    uint64_t key = read_place(lexer, &source);
    while (ptx_accept(lexer, ",")) {
        if (ptx_accept(lexer, "function_name")) {
            cushim_ptx_advance(lexer);
            ptx_accept(lexer, "+");
        }
        bool is_inlined = ptx_accept(lexer, "inlined_at");
        ptx_line named;
        uint64_t named_key = read_place(lexer, &named);
        if (is_inlined) {
            outer = recall(builder, &builder->outermost, named_key, named);
            caller = recall(builder, &builder->innermost, named_key, named);
        }
    }
    ptx_line inner = !is_users(builder, source) && is_users(builder, caller) ? caller : source;
    note(builder, &builder->outermost, key, source, outer);
    note(builder, &builder->innermost, key, source, inner);

    ptx_site *site = &builder->current.site;
    /* Line 0 marks code that the compiler has merged. The line before is the best guess for it. */
    if (!source.line)
        return;
    if (!is_users(builder, inner) && site->origin != SITE_LIBRARYS) {
        site->origin = SITE_NEAR; /* clang does not say where it has inlined a function */
        return;
    }
    site->origin = is_users(builder, inner) ? SITE_USERS : SITE_LIBRARYS;
    site->source = inner;
    site->inlined_at = outer.file == inner.file && outer.line == inner.line ? (ptx_line){0} : outer;
}
