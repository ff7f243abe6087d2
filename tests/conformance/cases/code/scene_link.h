/* Ways to link, and to note what comes of it. Once PTX has failed to compile in a process, the driver gives 999 in
 * place of 300 for an error in a link, so a case that has such an error must be a CASE_ALONE. */
#ifndef CONFORMANCE_SCENE_LINK_H
#define CONFORMANCE_SCENE_LINK_H

#include "scene_module.h"
#include "scene_ptx.h"

/* Kernel k stores what f returns. */
#define CALLER_OF_F                                                                                    \
    ".visible .entry k(.param .u64 out) { .reg .u64 a; .reg .u32 r; .param .b32 got; call (got), f;\n" \
    "  ld.param.b32 r, [got]; ld.param.u64 a, [out]; st.u32 [a], r; ret; }\n"
#define DECLARE_F ".extern .func (.param .b32 result) f();\n"
#define F_RETURNING(value) ".func (.param .b32 result) f() { st.param.b32 [result], " #value "; ret; }\n"

/* The driver keeps pointers to all of this until the link is destroyed. */
struct link {
    CUlinkState state;
    char errors[2048], information[2048];
    CUjit_option options[4];
    void *values[4];
};

static inline struct link *new_link(void)
{
    struct link *link = (struct link *)pageable(sizeof *link);
    *link = (struct link){
        .options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER,
                    CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES},
        .values = {link->errors, POINTER(sizeof link->errors), link->information, POINTER(sizeof link->information)}};
    MUST(cuLinkCreate(COUNT(link->options), link->options, link->values, &link->state));
    return link;
}

static inline void see_added(const struct link *link, const char *text)
{
    SEE(cuLinkAddData(link->state, CU_JIT_INPUT_PTX, (void *)text, strlen(text) + 1, "part", 0, NULL, NULL));
}

static inline void see_file_added(const struct link *link, CUjitInputType type, const char *path)
{
    SEE(cuLinkAddFile(link->state, type, path, 0, NULL, NULL));
}

/* Notes which complaints the error log has. */
static inline void see_log(const struct link *link)
{
    static const char *const complaints[] = {"Undefined reference to", "Multiple definition of", "Size doesn't match",
                                             "Prototype doesn't match"};
    note(" log=%s", *link->errors ? "some" : "none");
    for (size_t i = 0; i < COUNT(complaints); i++) {
        const char *found = strstr(link->errors, complaints[i]),
                   *name = found ? strchr(found + strlen(complaints[i]), '\'') : NULL;
        if (name)
            note(",%.4s:%.*s", found, (int)strcspn(name + 1, "' \n"), name + 1);
    }
}

/* Completes and destroys the link, and loads a copy of its output. NULL if that fails. */
static inline CUmodule see_linked(const struct link *link)
{
    void *image, *copy = NULL;
    size_t size;
    CUmodule module = NULL;
    if (SEE(cuLinkComplete(link->state, &image, &size)) == CUDA_SUCCESS)
        copy = memcpy(memset(pageable(size + 8), '}', size + 7), image, size);
    see_log(link);
    MUST(cuLinkDestroy(link->state));
    return copy && SEE(cuModuleLoadData(&module, copy)) == CUDA_SUCCESS ? module : NULL;
}

static inline void see_k_run(CUmodule module)
{
    CUfunction function;
    CUdeviceptr out = device(4);
    if (!module || SEE(cuModuleGetFunction(&function, module, "k")) != CUDA_SUCCESS)
        return;
    SEE(launch(function, 1, 1, 0, NULL, (void *[]){&out}));
    see_bytes(out, 4);
}

#endif
