/* The linker's calls: their arguments, inputs and logs. */
#include "scene_link.h"

#define PART(name) FIXTURE("link/" name)

static void see_k_found(CUmodule module)
{
    CUfunction function;
    if (!module || SEE(cuModuleGetFunction(&function, module, "k")) != CUDA_SUCCESS)
        return;
    see_global(module, "offset", 4);
}

static void see_file_alone(CUjitInputType type, const char *path)
{
    struct link *link = new_link();
    see_file_added(link, type, path);
    see_log(link);
}

static void see_text_alone(CUjitInputType type, const char *text)
{
    struct link *link = new_link();
    SEE(cuLinkAddData(link->state, type, (void *)text, strlen(text) + 1, NULL, 0, NULL, NULL));
    see_log(link);
}

static void see_option(CUjit_option option, uintptr_t value)
{
    static void *values[1];
    static CUjit_option options[1];
    options[0] = option;
    values[0] = POINTER(value);
    SEE(cuLinkCreate(1, options, values, OUT(CUlinkState)));
}

CASE(creating_with_bad_arguments)
{
    SEE(cuLinkCreate(0, NULL, NULL, OUT(CUlinkState)));
    SEE(cuLinkCreate(1, NULL, NULL, OUT(CUlinkState)));
    see_option(BAD_ENUM, 0);
}

CASE(creating_with_no_output)
{
    SEE(cuLinkCreate(0, NULL, NULL, NULL));
}

CASE(creating_with_options)
{
    see_option(CU_JIT_MAX_REGISTERS, 32);
    see_option(CU_JIT_LOG_VERBOSE, 1);
    see_option(CU_JIT_GENERATE_LINE_INFO, 1);
    see_option(CU_JIT_TARGET, 90);
    see_option(CU_JIT_TARGET, 80);
    see_option(CU_JIT_TARGET, 1);
}

CASE_BARE(creating_before_init)
{
    SEE(cuLinkCreate(0, NULL, NULL, OUT(CUlinkState)));
    SEE(cuLinkDestroy(NULL));
}

CASE_INITIALISED(creating_with_no_context)
{
    SEE(cuLinkCreate(0, NULL, NULL, OUT(CUlinkState)));
    see_option(CU_JIT_TARGET, 90);
}

CASE_ALONE(link_outlives_its_context)
{
    CUcontext context = new_context();
    struct link *link = new_link();
    MUST(cuCtxDestroy(context));
    see_added(link, HEAD ENTRY);
    SEE(cuLinkComplete(link->state, OUT(void *), OUT(size_t)));
    SEE(cuLinkDestroy(link->state));
}

CASE_ALONE(link_with_no_current_context)
{
    struct link *link = new_link();
    MUST(cuCtxSetCurrent(NULL));
    see_added(link, HEAD ENTRY);
    SEE(cuLinkComplete(link->state, OUT(void *), OUT(size_t)));
    SEE(cuLinkDestroy(link->state));
}

CASE(null_link)
{
    SEE(cuLinkAddData(NULL, CU_JIT_INPUT_PTX, HEAD, sizeof HEAD, NULL, 0, NULL, NULL));
    SEE(cuLinkAddFile(NULL, CU_JIT_INPUT_PTX, FIXTURE("kernels.ptx"), 0, NULL, NULL));
    SEE(cuLinkComplete(NULL, OUT(void *), OUT(size_t)));
    SEE(cuLinkDestroy(NULL));
}

CASE(adding_no_data)
{
    SEE(cuLinkAddData(new_link()->state, CU_JIT_INPUT_PTX, NULL, 8, NULL, 0, NULL, NULL));
    SEE(cuLinkAddData(new_link()->state, CU_JIT_INPUT_PTX, HEAD, 0, NULL, 0, NULL, NULL));
}

CASE(adding_with_a_bad_type_or_options)
{
    see_text_alone(BAD_ENUM, HEAD);
    SEE(cuLinkAddData(new_link()->state, CU_JIT_INPUT_PTX, HEAD, sizeof HEAD, NULL, 1, NULL, NULL));
    SEE(cuLinkAddData(new_link()->state, CU_JIT_INPUT_PTX, HEAD, sizeof HEAD, NULL, 1, &(CUjit_option){BAD_ENUM},
                      OUT(void *)));
    SEE(cuLinkAddData(new_link()->state, CU_JIT_INPUT_PTX, HEAD, sizeof HEAD, NULL, 1,
                      &(CUjit_option){CU_JIT_MAX_REGISTERS}, &(void *){POINTER(32)}));
}

CASE(adding_a_missing_file)
{
    see_file_alone(CU_JIT_INPUT_PTX, "/absent");
    see_file_alone(CU_JIT_INPUT_LIBRARY, "/absent");
    see_file_alone(CU_JIT_INPUT_PTX, "");
}

CASE(adding_a_null_path)
{
    see_file_alone(CU_JIT_INPUT_PTX, NULL);
}

CASE(size_of_ptx_may_leave_out_its_terminator)
{
    static char text[] = HEAD ".visible " F_RETURNING(7) CALLER_OF_F;
    struct link *link = new_link();
    SEE(cuLinkAddData(link->state, CU_JIT_INPUT_PTX, text, strlen(text), NULL, 0, NULL, NULL));
    see_k_run(see_linked(link));
}

CASE(ptx_is_read_past_its_size)
{
    static char text[] = HEAD ENTRY "junk";
    struct link *link = new_link();
    SEE(cuLinkAddData(link->state, CU_JIT_INPUT_PTX, text, strlen(HEAD ENTRY), NULL, 0, NULL, NULL));
}

CASE(adding_bad_ptx)
{
    see_text_alone(CU_JIT_INPUT_PTX, HEAD "junk");
    see_text_alone(CU_JIT_INPUT_PTX, "junk");
    see_text_alone(CU_JIT_INPUT_PTX, ".version 99.0\n.target sm_90\n");
    see_text_alone(CU_JIT_INPUT_PTX, ".version 8.7\n.target sm_100\n.address_size 64\n");
}

CASE(text_given_as_a_cubin)
{
    see_text_alone(CU_JIT_INPUT_CUBIN, HEAD ENTRY);
}

CASE(text_given_as_a_fatbin)
{
    see_text_alone(CU_JIT_INPUT_FATBINARY, HEAD ENTRY);
}

CASE(text_given_as_an_object)
{
    see_text_alone(CU_JIT_INPUT_OBJECT, HEAD ENTRY);
}

CASE(text_given_as_an_archive)
{
    see_text_alone(CU_JIT_INPUT_LIBRARY, HEAD ENTRY);
}

CASE(text_given_as_nvvm)
{
    see_text_alone(CU_JIT_INPUT_NVVM, HEAD ENTRY);
}

CASE(cubin_given_as_another_type)
{
    see_file_alone(CU_JIT_INPUT_PTX, PART("callee.cubin"));
    see_file_alone(CU_JIT_INPUT_FATBINARY, PART("callee.cubin"));
    see_file_alone(CU_JIT_INPUT_OBJECT, PART("callee.cubin"));
}

CASE(code_for_another_architecture)
{
    see_file_alone(CU_JIT_INPUT_CUBIN, FIXTURE("sm_80.cubin"));
}

CASE(link_for_another_architecture)
{
    static CUjit_option option = CU_JIT_TARGET;
    static void *value = POINTER(80);
    struct link *link = new_link();
    MUST(cuLinkCreate(1, &option, &value, &link->state));
    see_added(link, ".version 8.0\n.target sm_80\n.address_size 64\n" ENTRY);
    see_linked(link);
    MUST(cuLinkCreate(1, &option, &value, &link->state));
    see_added(link, HEAD ENTRY);
}

CASE(link_goes_on_after_bad_ptx)
{
    struct link *link = new_link();
    see_added(link, HEAD "junk");
    see_added(link, HEAD ENTRY);
    see_linked(link);
}

CASE(completing_an_empty_link)
{
    see_linked(new_link());
}

CASE(completing_with_no_size)
{
    struct link *link = new_link();
    see_added(link, HEAD ENTRY);
    SEE(cuLinkComplete(link->state, OUT(void *), NULL));
}

CASE(completing_with_no_image)
{
    struct link *link = new_link();
    see_added(link, HEAD ENTRY);
    SEE(cuLinkComplete(link->state, NULL, OUT(size_t)));
}

CASE_ALONE(completing_twice)
{
    void *image;
    struct link *link = new_link();
    see_added(link, HEAD ENTRY);
    MUST(cuLinkComplete(link->state, &image, OUT(size_t)));
    SEE(cuLinkComplete(link->state, OUT(void *), OUT(size_t)));
}

CASE_ALONE(adding_after_completing)
{
    struct link *link = new_link();
    see_added(link, HEAD ENTRY);
    MUST(cuLinkComplete(link->state, OUT(void *), OUT(size_t)));
    see_added(link, HEAD ".visible " F_RETURNING(1));
}

CASE_ALONE(outputs_of_a_failed_link)
{
    void *image = POINTER(UNTOUCHED);
    size_t size = UNTOUCHED;
    struct link *link = new_link();
    see_added(link, HEAD DECLARE_F CALLER_OF_F);
    SEE(cuLinkComplete(link->state, &image, &size));
    note_identity((uintptr_t)image, 0);
    VALUE(size);
    VALUE((uintptr_t)link->values[1] - strlen(link->errors));
}

CASE(sizes_of_the_logs)
{
    struct link *link = new_link();
    VALUE((uintptr_t)link->values[1]);
    see_added(link, HEAD ENTRY);
    VALUE((uintptr_t)link->values[1]);
    MUST(cuLinkComplete(link->state, OUT(void *), OUT(size_t)));
    VALUE((uintptr_t)link->values[1]);
    VALUE((uintptr_t)link->values[3]);
    VALUE(strlen(link->information));
}

CASE(ptx_from_a_file)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_PTX, FIXTURE("kernels.ptx"));
    see_global(see_linked(link), "coefficients", 16);
}

CASE(object_and_fatbin)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_OBJECT, PART("caller.o"));
    see_file_added(link, CU_JIT_INPUT_FATBINARY, PART("callee.fatbin"));
    see_k_run(see_linked(link));
}

CASE(object_and_cubin_with_line_information)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_OBJECT, PART("caller.o"));
    see_file_added(link, CU_JIT_INPUT_CUBIN, PART("callee_lineinfo.cubin"));
    see_k_run(see_linked(link));
}

CASE(machine_code)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_CUBIN, PART("caller.cubin"));
    see_file_added(link, CU_JIT_INPUT_CUBIN, PART("callee.cubin"));
    see_k_found(see_linked(link));
}

CASE_ALONE(machine_code_with_an_undefined_symbol)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_CUBIN, PART("caller.cubin"));
    see_added(link, HEAD ".visible .global .u32 offset;");
    see_linked(link);
}

CASE(cubin_that_is_already_linked)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_CUBIN, FIXTURE("sm_90.cubin"));
    CUmodule module = see_linked(link);
    if (module)
        SEE(cuModuleGetFunction(OUT(CUfunction), module, "saxpy"));
}

CASE(fatbin_that_is_already_linked)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_FATBINARY, FIXTURE("plain.fatbin"));
    CUmodule module = see_linked(link);
    if (module)
        SEE(cuModuleGetFunction(OUT(CUfunction), module, "saxpy"));
}

CASE(archive_alone)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_LIBRARY, PART("both.a"));
    see_k_run(see_linked(link));
}

CASE_ALONE(archive_that_repeats_a_kernel)
{
    struct link *link = new_link();
    see_file_added(link, CU_JIT_INPUT_OBJECT, PART("caller.o"));
    see_file_added(link, CU_JIT_INPUT_LIBRARY, PART("both.a"));
    see_k_run(see_linked(link));
}

CASE(archive_gives_a_variable)
{
    struct link *link = new_link();
    see_added(link, HEAD ".extern .global .u32 offset;\n"
                         ".visible .entry other() { st.global.u32 [offset], 1; ret; }");
    see_file_added(link, CU_JIT_INPUT_LIBRARY, PART("both.a"));
    CUmodule module = see_linked(link);
    if (module)
        see_global(module, "offset", 4);
    see_k_run(module);
}

CASE(cubin_that_nvlink_made_with_line_information)
{
    CUmodule module;
    MUST(cuModuleLoad(&module, PART("linked.cubin")));
    see_k_run(module);
}
