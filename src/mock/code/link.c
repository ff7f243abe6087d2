/* The driver's linker. Every input becomes PTX, and the output is those texts merged. */
#include <stdio.h>
#include <stdlib.h>

#include "image/linkable/containers.h"
#include "link/device_runtime.h"
#include "link/label.h"
#include "link/listing.h"
#include "link/merge.h"
#include "mock/base/log.h"
#include "mock/code/compile.h"
#include "mock/device/context.h"

struct link {
    struct object object;
    struct jit_request request;
    link_set set;
    link_text output;
    unsigned inputs;
    CUresult failure; /* once this is set, the link cannot be completed */
};

struct input {
    CUjitInputType type;
    byte_range bytes;
    const char *name;
};

static void destroy_link(void *pointer)
{
    struct link *link = pointer;
    cushim_link_free(&link->set);
    free(link->output.data);
    free(link);
}

CUresult cushim_mock_cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *handle)
{
    struct context *context;
    struct jit_request request;
    TRY(cushim_mock_current(&context));
    ARGUMENT(handle);
    TRY(cushim_mock_read_jit_options((struct jit_options){count, options, values}, &request));
    struct link *link = cushim_mock_new(KIND_LINK, sizeof *link, NULL, destroy_link);
    ALLOCATED(link);
    link->request = request;
    cushim_mock_write_jit_log(request.information, "");
    cushim_mock_write_jit_log(request.errors, "");
    *handle = link->object.handle;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLinkDestroy(CUlinkState handle)
{
    struct link *link;
    HANDLE(link = cushim_mock_find(KIND_LINK, handle));
    cushim_mock_delete(link);
    return CUDA_SUCCESS;
}

/* Fails with what the set has logged, or for lack of memory if it has logged nothing. */
static CUresult fail(struct link *link, CUresult result)
{
    link_text *log = &link->set.log;
    link->failure = log->size ? result : CUDA_ERROR_OUT_OF_MEMORY;
    if (!log->size)
        return link->failure;
    log->data[--log->size] = '\0'; /* the last newline */
    cushim_mock_write_jit_log(link->request.errors, log->data);
    return cushim_mock_log(result, "%.*s", (int)strcspn(log->data, "\n"), log->data);
}

static CUresult refuse_linked_code(cushim_code_error *error)
{
    cushim_code_report(error, CUSHIM_CODE_NOT_AN_IMAGE, 0, "the code is already linked: compile it with -rdc=true");
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static CUresult text_of(const chosen_code *code, link_text *text, bool *is_machine_code, cushim_code_error *error)
{
    const cushim_code_image *image = &code->image;
    if (image->kind == CUSHIM_CODE_PTX) {
        REQUIRE(!cushim_link_label_of(image->data, image->size).arch, refuse_linked_code(error));
        REQUIRE(cushim_ptx_check_part(image->data, image->size, error), CUDA_ERROR_INVALID_PTX);
        cushim_text_add(text, image->data, image->size);
        ALLOCATED(cushim_text_finish(text, error));
        return CUDA_SUCCESS;
    }
    cubin_file cubin;
    REQUIRE(cushim_cubin_open(image->data, image->size, &cubin, error), CUDA_ERROR_INVALID_IMAGE);
    TRY(cushim_mock_check_machine(cushim_cubin_target(&cubin), code->gpu_arch, error));
    REQUIRE(cubin.header.type == ELF_TYPE_RELOCATABLE, refuse_linked_code(error));
    ALLOCATED(cushim_find_part_ptx(code, text, error));
    *is_machine_code = !text->size;
    REQUIRE(text->size || cushim_cubin_list_as_ptx(&cubin, text, error), CUDA_ERROR_INVALID_IMAGE);
    return CUDA_SUCCESS;
}

/* An image that the compiler refuses is only left out. One that the linker refuses ends the link. */
static CUresult add_image(struct link *link, byte_range image, const char *name)
{
    chosen_code code;
    cushim_code_error error = {0};
    link_text text = {0};
    bool is_machine_code = false;
    CUresult result = cushim_mock_choose_code(image.data, image.size, link->request.arch, &code, &error);
    if (result == CUDA_SUCCESS)
        result = text_of(&code, &text, &is_machine_code, &error);
    free(code.image.owned);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        link->failure = result;
    if (result != CUDA_SUCCESS)
        return cushim_mock_report_code_error(result, &error, link->request.errors);
    return cushim_link_add(&link->set, name, text, is_machine_code) ? CUDA_SUCCESS
                                                                    : fail(link, CUDA_ERROR_INVALID_SOURCE);
}

static CUresult add_object(struct link *link, byte_range object, const char *name)
{
    for (byte_range section = cushim_object_fatbins(object), fatbin; cushim_take_fatbin(&section, &fatbin);)
        TRY(add_image(link, fatbin, name));
    return CUDA_SUCCESS;
}

/* The driver takes every member, whether or not anything needs it. */
static CUresult add_archive(struct link *link, byte_range archive, const char *name)
{
    bool is_archive = cushim_open_archive(&archive);
    for (byte_range member; is_archive && cushim_take_member(&archive, &member);)
        TRY(add_object(link, member, name));
    if (is_archive && !archive.size)
        return CUDA_SUCCESS;
    cushim_text_print(&link->set.log, "fatal   : '%s' is not an archive, or is cut short\n", name);
    return fail(link, CUDA_ERROR_UNKNOWN);
}

static CUresult add_input(struct link *link, struct input input)
{
    cushim_code_kind kind = cushim_code_identify(input.bytes.data, input.bytes.size, NULL);
    switch (input.type) {
    case CU_JIT_INPUT_CUBIN:
        REQUIRE(kind == CUSHIM_CODE_CUBIN, CUDA_ERROR_INVALID_IMAGE);
        return add_image(link, input.bytes, input.name);
    case CU_JIT_INPUT_OBJECT:
        REQUIRE(kind != CUSHIM_CODE_CUBIN, CUDA_ERROR_INVALID_IMAGE);
        if (cushim_object_fatbins(input.bytes).size)
            return add_object(link, input.bytes, input.name);
        cushim_text_print(&link->set.log, "fatal   : '%s' holds no relocatable GPU code: compile it with nvcc -dc\n",
                          input.name);
        return fail(link, CUDA_ERROR_UNKNOWN);
    case CU_JIT_INPUT_LIBRARY:
        return add_archive(link, input.bytes, input.name);
    case CU_JIT_INPUT_NVVM:
        return cushim_mock_log(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, "the driver does not link NVVM IR: use nvJitLink");
    default:
        return add_image(link, input.bytes, input.name);
    }
}

static CUresult open_for_input(CUlinkState handle, CUjitInputType type, struct jit_options jit, struct link **link)
{
    HANDLE(*link = cushim_mock_find(KIND_LINK, handle));
    ARGUMENT((unsigned)type < CU_JIT_NUM_INPUT_TYPES && !(*link)->output.data);
    TRY(cushim_mock_read_jit_options(jit, &(struct jit_request){0}));
    (*link)->inputs++;
    return (*link)->failure;
}

CUresult cushim_mock_cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *data, size_t size,
                                      const char *name, unsigned count, CUjit_option *options, void **values)
{
    struct link *link;
    char numbered[32];
    TRY(open_for_input(handle, type, (struct jit_options){count, options, values}, &link));
    ARGUMENT(data && size);
    /* Like the driver, this reads text up to its terminator, whatever its size is said to be. */
    const void *image = data;
    cushim_code_kind kind = cushim_code_identify(data, size, NULL);
    if ((type == CU_JIT_INPUT_PTX || type == CU_JIT_INPUT_FATBINARY) &&
        (kind == CUSHIM_CODE_PTX || kind == CUSHIM_CODE_WRAPPER))
        image = cushim_mock_unwrap_image(data, &size);
    snprintf(numbered, sizeof numbered, "Input %u", link->inputs);
    return add_input(link, (struct input){type, {image, size}, name ? name : numbered});
}

CUresult cushim_mock_cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                                      CUjit_option *options, void **values)
{
    struct link *link;
    char *bytes;
    size_t size;
    TRY(open_for_input(handle, type, (struct jit_options){count, options, values}, &link));
    TRY(cushim_mock_read_file(path, &bytes, &size));
    CUresult result = add_input(link, (struct input){type, {(unsigned char *)bytes, size}, path});
    free(bytes);
    return result;
}

/* The check finds what only the whole shows, such as too many constants. */
static CUresult write_output(struct link *link)
{
    cushim_code_facts facts;
    cushim_code_error error = {0};
    link_text text = {0};
    cushim_link_write_label(&text, (link_label){link->request.arch, !link->set.runs_from_ptx});
    cushim_link_merge(&link->set, &text);
    if (!cushim_text_finish(&text, &error) || !cushim_ptx_read(text.data, text.size, &facts, &error)) {
        free(text.data);
        if (error.fault != CUSHIM_CODE_NO_MEMORY)
            cushim_text_print(&link->set.log, "error   : in the linked code, %s\n", error.text);
        return fail(link, CUDA_ERROR_INVALID_SOURCE);
    }
    cushim_code_facts_free(&facts);
    cushim_link_free(&link->set);
    link->output = text;
    return CUDA_SUCCESS;
}

CUresult cushim_mock_cuLinkComplete(CUlinkState handle, void **image, size_t *size)
{
    struct link *link;
    HANDLE((link = cushim_mock_find(KIND_LINK, handle)) && !link->output.data);
    ARGUMENT(image);
    TRY(link->failure);
    REQUIRE(cushim_link_add_device_runtime(&link->set) && cushim_link_resolve(&link->set),
            fail(link, CUDA_ERROR_INVALID_SOURCE));
    TRY(write_output(link));
    *image = link->output.data;
    if (size)
        *size = link->output.size + 1; /* with the terminator, so that a copy loads */
    return CUDA_SUCCESS;
}
