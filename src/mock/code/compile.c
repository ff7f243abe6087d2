#include "mock/code/compile.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mock/base/log.h"
#include "mock/base/state.h"
#include "mock/code/zstd.h"
#include "mock/device/device.h"
#include "os/file.h"
#include "os/text.h"

static CUresult refuse(CUresult result, cushim_code_error *error, const char *format, unsigned first, unsigned second)
{
    snprintf(error->text, sizeof error->text, format, first, second);
    return result;
}

static bool is_known_arch(unsigned arch)
{
    static const unsigned char known[] = {10, 11, 12, 13, 20, 21, 30, 32, 35, 37,  50,  52,  53,  60,  61, 62,
                                          70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121};
    return arch <= UCHAR_MAX && memchr(known, (int)arch, sizeof known);
}

static bool reads_version(unsigned version)
{
    /* The last minor version of each major one, from PTX 1 on. */
    static const unsigned last_minor[] = {5, 3, 2, 3, 1, 5, 8, 8};
    unsigned major = version / 10;
    return major && version <= cushim_ptx_newest_version(cushim_mock_state.config.driver_version) &&
           (major > COUNT(last_minor) || version % 10 <= last_minor[major - 1]);
}

/* The driver takes text for PTX only if .version comes first, after any space and comments. Text that starts with a
 * byte-order mark is therefore refused. */
static bool starts_with_version(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n\f\v");
        const char *end = strncmp(text, "//", 2) == 0   ? strchr(text, '\n')
                          : strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/")
                                                        : NULL;
        if (!end)
            return strncmp(text, ".version", strlen(".version")) == 0;
        text = end + (*end == '*' ? 2 : 1);
    }
}

static CUresult read_ptx(const void *text, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    cushim_code_target target;
    bool ascii = true;
    for (size_t i = 0; i < size; i++)
        ascii &= ((const unsigned char *)text)[i] < 0x80;
    if (ascii && cushim_code_read_target(text, size, &target)) {
        if (!reads_version(target.ptx_version))
            return refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, error, "this driver cannot read PTX version %u.%u",
                          target.ptx_version / 10, target.ptx_version % 10);
        if (!is_known_arch(target.arch) || !cushim_code_runs_on(CUSHIM_CODE_PTX, &target, cushim_mock_arch()))
            return refuse(CUDA_ERROR_INVALID_PTX, error, "PTX for sm_%u cannot be compiled for sm_%u", target.arch,
                          cushim_mock_arch());
        if (target.address_bits == 32)
            return refuse(CUDA_ERROR_INVALID_PTX, error, "addresses have %u bits here, not %u", 64,
                          target.address_bits);
    }
    REQUIRE(cushim_ptx_read(text, size, facts, error), CUDA_ERROR_INVALID_PTX);
    facts->ptx = strndup(text, size);
    facts->ptx_size = size;
    if (facts->ptx)
        return CUDA_SUCCESS;
    cushim_code_facts_free(facts);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult read_cubin(const void *data, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    REQUIRE(cushim_cubin_read(data, size, facts, error), CUDA_ERROR_INVALID_IMAGE);
    if (cushim_code_runs_on(CUSHIM_CODE_CUBIN, &facts->target, cushim_mock_arch()))
        return CUDA_SUCCESS;
    unsigned arch = facts->target.arch;
    cushim_code_facts_free(facts);
    return refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, error, "code for sm_%u does not run on sm_%u", arch,
                  cushim_mock_arch());
}

static CUresult read_fatbin(const void *data, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    cushim_fatbin_entry entry;
    cushim_code_image image;
    REQUIRE(cushim_fatbin_validate(data, size, error), CUDA_ERROR_INVALID_IMAGE);
    REQUIRE(cushim_fatbin_choose(data, size, cushim_mock_arch(), &entry), CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (!cushim_fatbin_unpack(&entry, cushim_mock_zstd_decoder(), &image, error))
        return error->fault == CUSHIM_CODE_UNREADABLE ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_IMAGE;
    CUresult result = entry.kind == CUSHIM_CODE_PTX
                          ? read_ptx(image.data, strnlen(image.data, image.size), facts, error)
                          : read_cubin(image.data, image.size, facts, error);
    free(image.owned);
    return result;
}

static CUresult read_image(const void *image, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    switch (cushim_code_identify(image, size, error)) {
    case CUSHIM_CODE_PTX:
        REQUIRE(starts_with_version(image), CUDA_ERROR_INVALID_IMAGE);
        return read_ptx(image, strnlen(image, size), facts, error);
    case CUSHIM_CODE_CUBIN:
        return read_cubin(image, size, facts, error);
    case CUSHIM_CODE_FATBIN:
        return read_fatbin(image, size, facts, error);
    default:
        return CUDA_ERROR_INVALID_IMAGE;
    }
}

static void **find_option(struct jit_options jit, CUjit_option option)
{
    for (unsigned i = 0; i < jit.count; i++) {
        if (jit.options[i] == option)
            return &jit.values[i];
    }
    return NULL;
}

/* The option for a log's size has the number after that for its buffer. Its value becomes the length written. */
static void write_log(struct jit_options jit, CUjit_option buffer_option, const char *text)
{
    void **buffer = find_option(jit, buffer_option), **size = find_option(jit, buffer_option + 1);
    if (!buffer || !*buffer || !size || !(unsigned)(uintptr_t)*size)
        return;
    snprintf(*buffer, (unsigned)(uintptr_t)*size, "%s", text);
    *size = (void *)smaller(strlen(text), (unsigned)(uintptr_t)*size);
}

CUresult cushim_mock_compile(const void *image, size_t size, struct jit_options jit, cushim_code_facts *facts)
{
    ARGUMENT(!jit.count || (jit.options && jit.values));
    for (unsigned i = 0; i < jit.count; i++)
        ARGUMENT((unsigned)jit.options[i] < CU_JIT_NUM_OPTIONS);
    void **target = find_option(jit, CU_JIT_TARGET);
    REQUIRE(!target || is_known_arch((unsigned)(uintptr_t)*target & 0xffff), CUDA_ERROR_INVALID_IMAGE);
    cushim_code_error error = {0};
    CUresult result = read_image(image, size, facts, &error);
    bool from_jit = result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    char log[sizeof error.text + 16] = "";
    if (from_jit || result == CUDA_ERROR_INVALID_IMAGE)
        snprintf(log, sizeof log, "%serror: %s", from_jit ? "ptxas " : "", error.text);
    write_log(jit, CU_JIT_INFO_LOG_BUFFER, "");
    write_log(jit, CU_JIT_ERROR_LOG_BUFFER, log);
    ALLOCATED(error.fault != CUSHIM_CODE_NO_MEMORY);
    return result && error.text[0] ? cushim_mock_log(result, "%s", error.text) : result;
}

const void *cushim_mock_unwrap_image(const void *image, size_t *size)
{
    *size = cushim_code_claimed_size(image);
    if (cushim_code_identify(image, *size, NULL) != CUSHIM_CODE_WRAPPER || !cushim_code_unwrap(image))
        return image;
    image = cushim_code_unwrap(image);
    *size = cushim_code_claimed_size(image);
    return image;
}

CUresult cushim_mock_read_file(const char *path, char **bytes, size_t *size)
{
    ARGUMENT(path && path[0]);
    int fd = cushim_file_open_to_read(path);
    REQUIRE(fd >= 0, CUDA_ERROR_FILE_NOT_FOUND);
    struct cushim_file_facts file = {0};
    bool is_file =
        cushim_file_describe(fd, &file) && file.kind == CUSHIM_FILE_REGULAR && file.size <= CUSHIM_CODE_MAX_SIZE;
    *bytes = is_file ? malloc(file.size + 1) : NULL;
    *size = 0;
    for (ptrdiff_t got; *bytes && (got = cushim_file_read(fd, *bytes + *size, file.size - *size)) > 0;)
        *size += (size_t)got;
    cushim_descriptor_close(fd);
    /* Given a folder, the driver runs out of memory, since it takes that for a file of the largest size. */
    ALLOCATED(file.kind != CUSHIM_FILE_FOLDER);
    REQUIRE(is_file, CUDA_ERROR_INVALID_IMAGE);
    ALLOCATED(*bytes);
    (*bytes)[*size] = 0;
    return CUDA_SUCCESS;
}
