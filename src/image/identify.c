/* Tells the kinds of image apart, and names the files that people pass in their place. */
#include "image/cubin.h"
#include "image/encoding.h"
#include "image/fatbin_layout.h"

#define COMPILE_IT "compile it with nvcc -ptx, -cubin or -fatbin, or with cushim_module_compile"

/* Text that is not PTX is judged by this many characters. */
enum {
    SAMPLE_SIZE = 4096
};

static const struct {
    const char *magic, *reason;
} foreign_formats[] = {
    {"!<arch>\n", "a static library: give it to cushim_module_link"},
    {"!<thin>\n", "a static library: build its kernels with nvcc -ptx, -cubin or -fatbin"},
    {"MZ\x90", "a Windows program or library: build its kernels with nvcc -ptx, -cubin or -fatbin"},
    {"BC\xc0\xde", "LLVM bitcode: compile it to PTX with llc -march=nvptx64"},
    {"\xde\xc0\x17\x0b", "LLVM bitcode: compile it to PTX with llc -march=nvptx64"},
    {"\xed\x43\x4e\x7f", "link-time or OptiX IR: link it to a cubin first, or compile without -dlto and -optix-ir"},
    /* The next two formats hold pointers, which the driver would follow. */
    {"\xb1\x43\x62\x46", "a part of nvcc's fatbin wrapper: pass the fatbin that it points to"},
    {"\x01\x5a\xe5\x1e", "a fatbin from before CUDA 4: compile it again"},
    {"\x03\x02\x23\x07", "SPIR-V, which CUDA does not run"},
    {"__CLANG_OFFLOAD_BUNDLE__", "a clang offload bundle: extract its CUDA code with clang-offload-bundler"},
    {"\x1f\x8b", "compressed with gzip: decompress it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd: decompress it first"},
    {"\x04\x22\x4d\x18", "compressed with lz4: decompress it first"},
    {"\xfd\x37zXZ", "compressed with xz: decompress it first"},
    {"BZh", "compressed with bzip2: decompress it first"},
    {"PK\x03\x04", "a compressed zip archive: extract the image first"},
    {"version https://git-lfs", "a Git LFS pointer: fetch the real file with git lfs pull"},
};

/* The first telltale in this list that the text contains gives the reason. */
static const struct {
    const char *telltale, *reason;
} foreign_texts[] = {
    {"Fatbin ptx code", "a cuobjdump listing: extract the PTX itself with cuobjdump -xptx all"},
    {"; ModuleID", "LLVM IR: compile it to PTX with llc -march=nvptx64"},
    {"target triple", "LLVM IR: compile it to PTX with llc -march=nvptx64"},
    {"target datalayout", "LLVM IR: compile it to PTX with llc -march=nvptx64"},
    {"__global__", "CUDA C source: " COMPILE_IT},
    {"__device__", "CUDA C source: " COMPILE_IT},
    {"\n.version", "text that does not begin as PTX must: remove what comes before its .version line"},
    {"#include", "CUDA C source: " COMPILE_IT},
    {"#pragma", "CUDA C source: " COMPILE_IT},
    {"#define", "CUDA C source: " COMPILE_IT},
    {"extern \"C\"", "CUDA C source: " COMPILE_IT},
};

typedef struct {
    const unsigned char *data;
    size_t length; /* in characters */
    text_encoding encoding;
} text_view;

static unsigned char peek(const text_view *text, size_t index)
{
    return index < text->length ? character_at(text->data, index * text->encoding.width, &text->encoding) : 0;
}

/* Passes over blanks, comments and the preprocessor's line markers. */
static size_t find_first_token(const text_view *text)
{
    size_t i = 0;
    for (unsigned char c; (c = peek(text, i)) != 0;) {
        unsigned char next = peek(text, i + 1);
        if (is_blank(c)) {
            i++;
        } else if ((c == '/' && (next == '/' || !next)) || (c == '#' && (next == ' ' || next == 'l'))) {
            while ((c = peek(text, i)) != 0 && c != '\n' && c != '\r')
                i++;
        } else if (c == '/' && next == '*') {
            for (i += 2; (c = peek(text, i)) != 0 && !(c == '*' && peek(text, i + 1) == '/');)
                i++;
            i += c ? 2 : 0;
        } else {
            break;
        }
    }
    return i;
}

static bool ends_with(const char *text, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

static bool is_file_name(const char *text, size_t length)
{
    return !strchr(text, '\n') && (ends_with(text, length, ".ptx") || ends_with(text, length, ".cubin") ||
                                   ends_with(text, length, ".fatbin") || ends_with(text, length, ".cu"));
}

/* Whether the text has anything but NULs and blanks at or after @p from. */
static bool has_more(const text_view *text, size_t from)
{
    while (from < text->length && (peek(text, from) == 0 || is_blank(peek(text, from))))
        from++;
    return from < text->length;
}

/* Call this after reporting an error that cannot say what the input is. Returns false. */
static bool mark_unrecognised(cushim_code_error *error)
{
    if (error)
        error->unrecognised = true;
    return false;
}

static bool explain_text(const text_view *text, size_t first, cushim_code_error *error)
{
    if (!has_more(text, 0))
        return FAIL(error, NOT_AN_IMAGE, "the image is empty but for blanks or zeros: check the step that made it");
    if (!has_more(text, first))
        return FAIL(error, TRUNCATED, "the image holds only comments: if it is PTX, it is truncated");

    if (peek(text, first) == '\x1b' && peek(text, first + 1) == '[')
        return FAIL(error, NOT_AN_IMAGE,
                    "the image is text with a terminal's colour codes in it: save it without them");

    char sample[SAMPLE_SIZE + 1];
    size_t length = 0;
    for (; length < SAMPLE_SIZE && is_text(peek(text, first + length)); length++)
        sample[length] = (char)peek(text, first + length);
    sample[length] = '\0';
    if (length < SAMPLE_SIZE && has_more(text, first + length + 1))
        return FAIL(error, NOT_AN_IMAGE, "the image is binary data, not PTX, a cubin or a fatbin: it starts %02x %02x",
                    text->data[0], text->data[1]) ||
               mark_unrecognised(error);

    for (size_t i = 0; i < COUNT_OF(foreign_texts); i++) {
        if (strstr(sample, foreign_texts[i].telltale))
            return FAIL(error, NOT_AN_IMAGE, "the image is %s", foreign_texts[i].reason);
    }
    if (is_file_name(sample, length))
        return FAIL(error, NOT_AN_IMAGE, "the image is a file's name, \"%.150s\": pass the file's contents", sample);
    size_t quoted = strcspn(sample, "\r\n");
    return FAIL(error, NOT_AN_IMAGE, "the image is text but not PTX: it starts with \"%.*s\", not with .version",
                quoted < 40 ? (int)quoted : 40, sample) ||
           mark_unrecognised(error);
}

static bool is_ptx(const unsigned char *data, size_t size, cushim_code_error *error)
{
    text_encoding encoding = cushim_code_encoding(data, size);
    text_view text = {data + encoding.mark, (size - encoding.mark) / encoding.width, encoding};
    size_t first = find_first_token(&text);
    unsigned char second = peek(&text, first + 1);
    if (peek(&text, first) == '.' && (!second || (second >= 'a' && second <= 'z')))
        return true;
    if (peek(&text, first) == 0 && first > 0 && has_more(&text, first))
        return true; /* a NUL among the opening comments, which the PTX readers report with its line */

    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++) {
        if (has_prefix(data, size, foreign_formats[i].magic))
            return FAIL(error, NOT_AN_IMAGE, "the image is %s", foreign_formats[i].reason);
    }
    return explain_text(&text, first, error);
}

static bool is_cubin(const unsigned char *data, size_t size, cushim_code_error *error)
{
    /* If the file is too short to name its machine, take it for a cubin. Validation will call it truncated. */
    if (size < ELF_MACHINE_AT + 2 || load16(data + ELF_MACHINE_AT) == ELF_MACHINE_CUDA)
        return true;
    if (load16(data + ELF_MACHINE_AT) == ELF_MACHINE_AMD_GPU)
        return FAIL(error, NOT_AN_IMAGE, "the image is code for an AMD GPU, which CUDA does not run");
    return FAIL(error, NOT_AN_IMAGE, "the image is a host ELF %s: build its kernels with nvcc -ptx, -cubin or -fatbin",
                load16(data + ELF_TYPE_AT) == ELF_TYPE_RELOCATABLE ? "object file" : "program or library");
}

cushim_code_kind cushim_code_identify(const void *data, size_t size, cushim_code_error *error)
{
    if (!data || size == 0) {
        (void)FAIL(error, NOT_AN_IMAGE, "the image is empty: check the step that made it");
        return CUSHIM_CODE_OTHER;
    }
    if (!cushim_code_check_size(size, error))
        return CUSHIM_CODE_OTHER;
    if (has_prefix(data, size, ELF_MAGIC))
        return is_cubin(data, size, error) ? CUSHIM_CODE_CUBIN : CUSHIM_CODE_OTHER;
    if (size >= 4 && load32(data) == FATBIN_MAGIC)
        return CUSHIM_CODE_FATBIN;
    if (size >= sizeof(fatbin_wrapper) && load32(data) == WRAPPER_MAGIC)
        return CUSHIM_CODE_WRAPPER;
    return is_ptx(data, size, error) ? CUSHIM_CODE_PTX : CUSHIM_CODE_OTHER;
}
