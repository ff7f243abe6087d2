/* A libFuzzer target for the readers of code images. */
#include "ptx/read.h"

#include <stdlib.h>
#include <string.h>

#include "../tests/image/agreement.h"

/* A few bytes may rightly decompress to far more than the fuzzer allows itself. */
enum {
    MAX_UNPACKED_SIZE = 1 << 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Where the mock could read the image, @p facts is what it found, and the library must find the same or abstain. */
static void check_signatures(const cushim_code_image *image, const cushim_code_facts *facts)
{
    cushim_code_signatures signatures;
    cushim_code_error error = {0};
    if (cushim_code_read_signatures(image, &signatures, &error)) {
        require(!facts || signatures_match_facts(&signatures, facts));
        cushim_code_signatures_free(&signatures);
    } else {
        require(error.fault != CUSHIM_CODE_OK && error.text[0] && !signatures.kernels);
        require(!facts || error.fault == CUSHIM_CODE_UNREADABLE);
    }
}

/* Returns whether the mock could read the image. */
static bool read_facts(cushim_code_kind kind, const void *data, size_t size)
{
    cushim_code_facts facts;
    cushim_code_error error = {0};
    bool read = (kind == CUSHIM_CODE_CUBIN ? cushim_cubin_read : cushim_ptx_read)(data, size, &facts, &error);
    check_signatures(&(cushim_code_image){kind == CUSHIM_CODE_CUBIN ? kind : CUSHIM_CODE_PTX, data, size, NULL},
                     read ? &facts : NULL);
    if (!read) {
        require(error.fault != CUSHIM_CODE_OK && error.text[0] && !facts.kernels && !facts.globals);
        return false;
    }
    for (size_t i = 0; i < facts.kernel_count; i++) {
        const cushim_code_kernel *kernel = &facts.kernels[i];
        for (size_t j = 0; j < kernel->param_count; j++)
            require(kernel->params[j].offset + kernel->params[j].size <= kernel->param_bytes);
    }
    for (size_t i = 0; i < facts.global_count; i++)
        require(facts.globals[i].initial_size <= facts.globals[i].size && facts.globals[i].alignment > 0);
    cushim_code_facts_free(&facts);
    return true;
}

static void read_entries(const uint8_t *data, size_t size)
{
    cushim_fatbin_entry entry;
    cushim_fatbin_choose(data, size, 90, &entry);
    for (size_t cursor = 0; cushim_fatbin_next(data, size, &cursor, &entry);) {
        cushim_code_image image;
        if (entry.unpacked_size <= MAX_UNPACKED_SIZE && cushim_fatbin_unpack(&entry, NULL, &image, NULL)) {
            read_facts(image.kind, image.data, image.size);
            free(image.owned);
        }
    }
}

static void check_clean_ptx(const cushim_code_image *image)
{
    const unsigned char *text = image->data;
    for (size_t i = 0; i < image->size; i++)
        require(text[i] > 0 && text[i] < 0x80);
    require(text[image->size] == '\0');
    if (image->owned)
        read_facts(CUSHIM_CODE_PTX, image->data, image->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cushim_code_kind kind = cushim_code_identify(data, size, NULL);
    cushim_code_read_target(data, size, &(cushim_code_target){0});
    read_entries(data, size);
    bool readable = read_facts(kind, data, size);

    cushim_code_image image;
    cushim_code_error error = {0};
    if (!cushim_code_prepare(data, size, &image, &error)) {
        require(error.fault != CUSHIM_CODE_OK && error.text[0] && !image.owned);
        require(kind != CUSHIM_CODE_CUBIN || !readable);
        return 0;
    }
    if (kind == CUSHIM_CODE_PTX)
        check_clean_ptx(&image);
    else
        require(cushim_code_claimed_size(data) <= size);
    free(image.owned);
    return 0;
}
