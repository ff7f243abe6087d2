/* A libFuzzer target for a link's inputs, the mock's linker, and finding the PTX of a cubin. NULs part the modules of a
 * text. */
#include <stdlib.h>

#include "image/linkable/containers.h"
#include "image/linkable/linkable.h"
#include "link/companion.h"
#include "link/listing.h"
#include "link/merge.h"
#include "ptx/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static bool add_cubin(link_set *set, const chosen_code *code)
{
    cubin_file cubin;
    cushim_code_facts facts, again;
    cushim_code_error error;
    link_text text;
    if (!cushim_cubin_read(code->image.data, code->image.size, &facts, &error))
        return true;
    require(cushim_attach_ptx(code, &facts, &error));
    if (facts.ptx) {
        require(cushim_ptx_read(facts.ptx, facts.ptx_size, &again, &error) && again.global_count <= facts.global_count);
        cushim_code_facts_free(&again);
    }
    cushim_code_facts_free(&facts);
    require(cushim_cubin_open(code->image.data, code->image.size, &cubin, &error));
    return !cushim_cubin_list_as_ptx(&cubin, &text, &error) || cushim_link_add(set, "cubin", text, true);
}

static bool add_object(link_set *set, byte_range object)
{
    bool added = true;
    for (byte_range section = cushim_object_fatbins(object), fatbin; added && cushim_take_fatbin(&section, &fatbin);) {
        chosen_code code = {.fatbin = fatbin.data, .fatbin_size = fatbin.size, .gpu_arch = 90};
        cushim_fatbin_entry entry;
        if (cushim_fatbin_validate(fatbin.data, fatbin.size, NULL) &&
            cushim_fatbin_choose(fatbin.data, fatbin.size, code.gpu_arch, &entry) &&
            entry.compression == CUSHIM_FATBIN_PLAIN && cushim_fatbin_unpack(&entry, NULL, &code.image, NULL))
            added = add_cubin(set, &code);
    }
    return added;
}

static bool add_texts(link_set *set, const char *text, size_t size)
{
    bool added = true;
    for (size_t at = 0, length; added && at < size; at += length + 1) {
        link_text copy = {0};
        cushim_code_error error;
        length = strnlen(text + at, size - at);
        if (!cushim_ptx_check_part(text + at, length, &error))
            continue;
        cushim_text_add(&copy, text + at, length);
        added = cushim_link_add(set, "text", copy, false);
    }
    return added;
}

static void prepare_as_the_library_does(const uint8_t *data, size_t size)
{
    cushim_linkable_kind kind;
    cushim_code_image image;
    cushim_code_error error = {0};
    require(cushim_linkable_prepare(data, size, &kind, &image, &error) ? image.size <= size : error.text[0]);
    free(image.owned);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    prepare_as_the_library_does(data, size);
    link_set set = {0};
    link_text merged = {0};
    byte_range whole = {data, size}, archive = whole, member;
    bool added = add_texts(&set, (const char *)data, size) && add_object(&set, whole) &&
                 add_cubin(&set, &(chosen_code){.image = {CUSHIM_CODE_CUBIN, data, size, NULL}});
    for (bool is_archive = cushim_open_archive(&archive); added && is_archive && cushim_take_member(&archive, &member);)
        added = add_object(&set, member);
    if (added && cushim_link_resolve(&set))
        cushim_link_merge(&set, &merged);
    require(merged.size || set.log.size);
    free(merged.data);
    cushim_link_free(&set);
    return 0;
}
