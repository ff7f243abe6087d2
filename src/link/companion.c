#include "link/companion.h"

#include <stdlib.h>

#include "base/names.h"
#include "image/mock_only/facts_builder.h"
#include "link/embedded.h"
#include "ptx/read.h"

/* A linker drops unused variables, but damage to one digit must not make the module too large to load. */
#define MOST_EXTRA_BYTES ((uint64_t)64 << 20)

enum {
    SOURCE_COUNT = 2
};

static bool best_entry(const chosen_code *code, cushim_fatbin_entry *best)
{
    cushim_fatbin_entry entry;
    *best = (cushim_fatbin_entry){0};
    for (size_t cursor = 0; code->fatbin && cushim_fatbin_next(code->fatbin, code->fatbin_size, &cursor, &entry);) {
        if (entry.kind == CUSHIM_CODE_PTX && cushim_code_runs_on(entry.kind, &entry.target, code->gpu_arch) &&
            entry.target.address_bits == 64 && entry.target.arch > best->target.arch)
            *best = entry;
    }
    return best->data != NULL;
}

/* The fatbin's PTX comes first, unless it is for an older GPU: then the cubin's own is closer to what would run. */
static bool read_source(const chosen_code *code, int choice, link_text *text, cushim_code_error *error)
{
    cubin_file cubin;
    cushim_fatbin_entry entry;
    cushim_code_image image;
    *text = (link_text){0};
    if (!cushim_cubin_open(code->image.data, code->image.size, &cubin, NULL))
        return true;
    bool has_entry = best_entry(code, &entry);
    if (choice == (entry.target.arch >= cushim_cubin_target(&cubin).arch))
        return cushim_cubin_embedded_ptx(&cubin, text, error);
    cushim_code_error cause = {0};
    if (!has_entry || !cushim_fatbin_unpack(&entry, code->zstd, &image, &cause))
        return cause.fault != CUSHIM_CODE_NO_MEMORY || FAIL_NO_MEMORY(error);
    cushim_text_add(text, image.data, image.size);
    free(image.owned);
    return cushim_text_finish(text, error);
}

typedef struct {
    cushim_code_facts *cubin, ptx;
    struct cushim_names kernels, globals; /* of the cubin */
} pairing;

static bool index_names(pairing *pair)
{
    const cushim_code_facts *cubin = pair->cubin;
    if (!cushim_names_reserve(&pair->kernels, cubin->kernel_count) ||
        !cushim_names_reserve(&pair->globals, cubin->global_count))
        return false;
    for (size_t i = 0; i < cubin->kernel_count; i++)
        cushim_names_add(&pair->kernels, cubin->kernels[i].name);
    for (size_t i = 0; i < cubin->global_count; i++)
        cushim_names_add(&pair->globals, cubin->globals[i].name);
    return true;
}

static cushim_code_kernel *same_kernel(const pairing *pair, const cushim_code_kernel *kernel)
{
    size_t position = cushim_names_find(&pair->kernels, kernel->name);
    return position == CUSHIM_NO_SUCH_NAME ? NULL : &pair->cubin->kernels[position];
}

static cushim_code_global *same_global(const pairing *pair, const cushim_code_global *global)
{
    size_t position = cushim_names_find(&pair->globals, global->name);
    return position == CUSHIM_NO_SUCH_NAME ? NULL : &pair->cubin->globals[position];
}

static bool agrees(const pairing *pair)
{
    const cushim_code_facts *ptx = &pair->ptx;
    for (size_t i = 0; i < ptx->kernel_count; i++) {
        const cushim_code_kernel *kernel = &ptx->kernels[i], *same = same_kernel(pair, kernel);
        if (same && same->param_count != kernel->param_count)
            return false;
        for (size_t param = 0; same && param < kernel->param_count; param++) {
            if (same->params[param].size != kernel->params[param].size)
                return false;
        }
    }
    uint64_t extra = 0;
    for (size_t i = 0; i < ptx->global_count; i++) {
        const cushim_code_global *global = &ptx->globals[i], *same = same_global(pair, global);
        if (!global->size || (same && same->size != global->size))
            return false;
        extra = add_saturating(extra, same ? 0 : global->size);
    }
    for (size_t i = 0; i < ptx->external_count; i++)
        extra = add_saturating(extra, same_global(pair, &ptx->externals[i]) ? 0 : ptx->externals[i].size);
    return extra <= MOST_EXTRA_BYTES;
}

static bool note_offsets(cushim_code_kernel *same, const cushim_code_kernel *kernel)
{
    if (!same || !kernel->param_count ||
        memcmp(same->params, kernel->params, kernel->param_count * sizeof *kernel->params) == 0)
        return true;
    same->ptx_offsets = calloc(kernel->param_count, sizeof *same->ptx_offsets);
    for (size_t i = 0; same->ptx_offsets && i < kernel->param_count; i++)
        same->ptx_offsets[i] = kernel->params[i].offset;
    return same->ptx_offsets != NULL;
}

/* A variable that the cubin has keeps the cubin's bytes, in which every address is zero. */
static bool adopt_global(pairing *pair, cushim_code_global *global, bool is_external, cushim_code_error *error)
{
    cushim_code_global *same = same_global(pair, global), emptied = {0};
    if (same && !is_external) {
        same->references = global->references;
        same->reference_count = global->reference_count;
        global->references = NULL;
        global->reference_count = 0;
    }
    if (same)
        return true;
    cushim_code_global **list = is_external ? &pair->cubin->externals : &pair->cubin->globals;
    size_t *count = is_external ? &pair->cubin->external_count : &pair->cubin->global_count;
    cushim_code_global *grown = cushim_code_grow(*list, *count, sizeof *grown, error);
    if (!grown)
        return false;
    *list = grown;
    grown[(*count)++] = *global;
    *global = emptied;
    return true;
}

static bool adopt(pairing *pair, cushim_code_error *error)
{
    cushim_code_facts *ptx = &pair->ptx;
    bool adopted = true;
    for (size_t i = 0; adopted && i < ptx->kernel_count; i++)
        adopted = note_offsets(same_kernel(pair, &ptx->kernels[i]), &ptx->kernels[i]) || FAIL_NO_MEMORY(error);
    for (size_t i = 0; adopted && i < ptx->global_count; i++)
        adopted = adopt_global(pair, &ptx->globals[i], false, error);
    for (size_t i = 0; adopted && i < ptx->external_count; i++)
        adopted = adopt_global(pair, &ptx->externals[i], true, error);
    return adopted;
}

/* Takes the text over. */
static bool try_text(cushim_code_facts *facts, link_text text, cushim_code_error *error)
{
    pairing pair = {.cubin = facts};
    cushim_code_error cause = {0};
    bool read = text.size && cushim_ptx_read(text.data, text.size, &pair.ptx, &cause);
    bool has_memory = read ? index_names(&pair) : cause.fault != CUSHIM_CODE_NO_MEMORY;
    if (read && has_memory && agrees(&pair)) {
        facts->ptx = text.data;
        facts->ptx_size = text.size;
        has_memory = adopt(&pair, error);
    } else {
        free(text.data);
    }
    cushim_names_free(&pair.kernels);
    cushim_names_free(&pair.globals);
    cushim_code_facts_free(&pair.ptx);
    return has_memory || FAIL_NO_MEMORY(error);
}

bool cushim_attach_ptx(const chosen_code *code, cushim_code_facts *facts, cushim_code_error *error)
{
    for (int choice = 0; !facts->ptx && choice < SOURCE_COUNT; choice++) {
        link_text text;
        if (!read_source(code, choice, &text, error) || !try_text(facts, text, error))
            return false;
    }
    return true;
}

bool cushim_find_part_ptx(const chosen_code *code, link_text *text, cushim_code_error *error)
{
    for (int choice = 0; choice < SOURCE_COUNT; choice++) {
        cushim_code_error cause = {0};
        if (!read_source(code, choice, text, error))
            return false;
        if (text->size && cushim_ptx_check_part(text->data, text->size, &cause))
            return true;
        free(text->data);
        *text = (link_text){0};
        if (cause.fault == CUSHIM_CODE_NO_MEMORY)
            return FAIL_NO_MEMORY(error);
    }
    return true;
}
