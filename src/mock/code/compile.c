#include "mock/code/compile.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "link/label.h"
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

static CUresult check_header(const void *text, size_t size, unsigned arch, cushim_code_error *error)
{
    cushim_code_target target;
    bool ascii = true;
    for (size_t i = 0; i < size; i++)
        ascii &= ((const unsigned char *)text)[i] < 0x80;
    if (!ascii || !cushim_code_read_target(text, size, &target))
        return CUDA_SUCCESS; /* the parser will say what is wrong */
    if (!reads_version(target.ptx_version))
        return refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, error, "this driver cannot read PTX version %u.%u",
                      target.ptx_version / 10, target.ptx_version % 10);
    if (!is_known_arch(target.arch) || !cushim_code_runs_on(CUSHIM_CODE_PTX, &target, arch))
        return refuse(CUDA_ERROR_INVALID_PTX, error, "PTX for sm_%u cannot be compiled for sm_%u", target.arch, arch);
    if (target.address_bits == 32)
        return refuse(CUDA_ERROR_INVALID_PTX, error, "addresses have %u bits here, not %u", 64, target.address_bits);
    return CUDA_SUCCESS;
}

CUresult cushim_mock_check_machine(cushim_code_target target, unsigned arch, cushim_code_error *error)
{
    return cushim_code_runs_on(CUSHIM_CODE_CUBIN, &target, arch)
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, error, "code for sm_%u does not run on sm_%u", target.arch, arch);
}

static CUresult choose_entry(chosen_code *code, cushim_code_error *error)
{
    cushim_fatbin_entry entry;
    REQUIRE(cushim_fatbin_validate(code->fatbin, code->fatbin_size, error), CUDA_ERROR_INVALID_IMAGE);
    REQUIRE(cushim_fatbin_choose(code->fatbin, code->fatbin_size, code->gpu_arch, &entry),
            CUDA_ERROR_NO_BINARY_FOR_GPU);
    if (!cushim_fatbin_unpack(&entry, code->zstd, &code->image, error))
        return error->fault == CUSHIM_CODE_UNREADABLE ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_IMAGE;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_choose_code(const void *image, size_t size, unsigned arch, chosen_code *code,
                                 cushim_code_error *error)
{
    cushim_code_kind kind = cushim_code_identify(image, size, error);
    *code = (chosen_code){.image = {kind, image, size, NULL}, .gpu_arch = arch, .zstd = cushim_mock_zstd_decoder()};
    if (kind == CUSHIM_CODE_FATBIN) {
        code->fatbin = image;
        code->fatbin_size = size;
        TRY(choose_entry(code, error));
    } else if (kind != CUSHIM_CODE_CUBIN && (kind != CUSHIM_CODE_PTX || !starts_with_version(image))) {
        REQUIRE(!error->text[0], CUDA_ERROR_INVALID_IMAGE);
        return refuse(CUDA_ERROR_INVALID_IMAGE, error,
                      "PTX must start with .version, with no byte-order mark, and its lines must end in LF or CRLF", 0,
                      0);
    }
    if (code->image.kind != CUSHIM_CODE_PTX)
        return CUDA_SUCCESS;
    code->image.size = strnlen(code->image.data, code->image.size);
    unsigned linked_for = cushim_link_label_of(code->image.data, code->image.size).arch;
    return linked_for ? cushim_mock_check_machine((cushim_code_target){.arch = linked_for}, arch, error)
                      : check_header(code->image.data, code->image.size, arch, error);
}

static CUresult read_ptx(const char *text, size_t size, cushim_code_facts *facts, cushim_code_error *error)
{
    REQUIRE(cushim_ptx_read(text, size, facts, error), CUDA_ERROR_INVALID_PTX);
    if (cushim_link_label_of(text, size).is_machine_code)
        return CUDA_SUCCESS;
    ALLOCATED(facts->ptx = strndup(text, size));
    facts->ptx_size = size;
    return CUDA_SUCCESS;
}

static CUresult read_code(const chosen_code *code, cushim_code_facts *facts, cushim_code_error *error)
{
    if (code->image.kind == CUSHIM_CODE_PTX)
        return read_ptx(code->image.data, code->image.size, facts, error);
    REQUIRE(cushim_cubin_read(code->image.data, code->image.size, facts, error), CUDA_ERROR_INVALID_IMAGE);
    TRY(cushim_mock_check_machine(facts->target, code->gpu_arch, error));
    ALLOCATED(!cushim_mock_state.executes || cushim_attach_ptx(code, facts, error));
    return CUDA_SUCCESS;
}

static void **find_option(struct jit_options jit, CUjit_option option)
{
    for (unsigned i = 0; i < jit.count; i++) {
        if (jit.options[i] == option)
            return &jit.values[i];
    }
    return NULL;
}

/* The option for a log's size has the number after that for its buffer. */
static struct jit_log find_log(struct jit_options jit, CUjit_option buffer_option)
{
    void **buffer = find_option(jit, buffer_option), **size = find_option(jit, buffer_option + 1);
    return buffer && *buffer && size ? (struct jit_log){*buffer, (unsigned)(uintptr_t)*size, size}
                                     : (struct jit_log){0};
}

CUresult cushim_mock_read_jit_options(struct jit_options jit, struct jit_request *request)
{
    ARGUMENT(!jit.count || (jit.options && jit.values));
    for (unsigned i = 0; i < jit.count; i++)
        ARGUMENT((unsigned)jit.options[i] < CU_JIT_NUM_OPTIONS);
    void **target = find_option(jit, CU_JIT_TARGET);
    *request = (struct jit_request){.information = find_log(jit, CU_JIT_INFO_LOG_BUFFER),
                                    .errors = find_log(jit, CU_JIT_ERROR_LOG_BUFFER),
                                    .arch = target ? (unsigned)(uintptr_t)*target & 0xffff : cushim_mock_arch()};
    return CUDA_SUCCESS;
}

void cushim_mock_write_jit_log(struct jit_log log, const char *text)
{
    if (!log.room)
        return;
    snprintf(log.buffer, log.room, "%s", text);
    *log.written = (void *)smaller(strlen(text), log.room);
}

CUresult cushim_mock_report_code_error(CUresult result, const cushim_code_error *error, struct jit_log log)
{
    bool from_jit = result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    char text[sizeof error->text + 16] = "";
    if (from_jit || result == CUDA_ERROR_INVALID_IMAGE)
        snprintf(text, sizeof text, "%serror: %s", from_jit ? "ptxas " : "", error->text);
    cushim_mock_write_jit_log(log, text);
    ALLOCATED(error->fault != CUSHIM_CODE_NO_MEMORY);
    return result && error->text[0] ? cushim_mock_log(result, "%s", error->text) : result;
}

CUresult cushim_mock_compile(const void *image, size_t size, struct jit_options jit, cushim_code_facts *facts)
{
    struct jit_request request;
    TRY(cushim_mock_read_jit_options(jit, &request));
    REQUIRE(is_known_arch(request.arch), CUDA_ERROR_INVALID_IMAGE);
    chosen_code code;
    cushim_code_error error = {0};
    *facts = (cushim_code_facts){0};
    CUresult result = cushim_mock_choose_code(image, size, cushim_mock_arch(), &code, &error);
    if (result == CUDA_SUCCESS)
        result = read_code(&code, facts, &error);
    if (result != CUDA_SUCCESS)
        cushim_code_facts_free(facts);
    free(code.image.owned);
    cushim_mock_write_jit_log(request.information, "");
    return cushim_mock_report_code_error(result, &error, request.errors);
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
