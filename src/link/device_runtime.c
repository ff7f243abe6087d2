#include "link/device_runtime.h"

#define GET_HANDLE "cudaCGGetIntrinsicHandle"
#define SYNCHRONIZE "cudaCGSynchronize"

/* The handle is the workspace that a cooperative launch gets. Each block adds to the count in it, so that the top bit
 * flips when the last one arrives. */
static const char functions[] =
    ".version 6.0 .target sm_70 .address_size 64\n"
    ".weak .func (.param .b64 handle) " GET_HANDLE "(.param .b32 scope) {\n"
    "  .reg .b32 low, high; .reg .b64 whole;\n"
    "  mov.b32 high, %envreg1; mov.b32 low, %envreg2; mov.b64 whole, {low, high};\n"
    "  st.param.b64 [handle], whole; ret;\n"
    "}\n"
    ".weak .func (.param .b32 status) " SYNCHRONIZE "(.param .b64 handle, .param .b32 flags) {\n"
    "  .reg .pred p; .reg .b32 x, y, z, before; .reg .b64 workspace;\n"
    "  ld.param.b64 workspace, [handle]; barrier.sync 0;\n"
    "  mov.b32 x, %tid.x; mov.b32 y, %tid.y; mov.b32 z, %tid.z; or.b32 x, x, y; or.b32 x, x, z;\n"
    "  setp.ne.u32 p, x, 0; @p bra done;\n"
    "  mov.b32 x, %ctaid.x; mov.b32 y, %ctaid.y; mov.b32 z, %ctaid.z; or.b32 x, x, y; or.b32 x, x, z;\n"
    "  setp.eq.u32 p, x, 0;\n"
    "  mov.b32 x, %nctaid.x; mov.b32 y, %nctaid.y; mov.b32 z, %nctaid.z; mul.lo.u32 x, x, y; mul.lo.u32 x, x, z;\n"
    "  sub.u32 x, 0x80000001, x; selp.b32 x, x, 1, p; atom.add.release.gpu.u32 before, [workspace+4], x;\n"
    "wait:\n"
    "  ld.acquire.gpu.u32 x, [workspace+4]; xor.b32 x, x, before; setp.ge.s32 p, x, 0; @p bra wait;\n"
    "done:\n"
    "  barrier.sync 0; st.param.b32 [status], 0; ret;\n"
    "}\n";

bool cushim_link_has_own_version(const char *name)
{
    return strcmp(name, GET_HANDLE) == 0 || strcmp(name, SYNCHRONIZE) == 0;
}

bool cushim_link_add_device_runtime(link_set *set)
{
    link_text text = {0};
    if (!cushim_link_find(set, NULL, &(ptx_token){PTX_NAME, GET_HANDLE, strlen(GET_HANDLE)}))
        return true;
    cushim_text_add(&text, functions, sizeof functions - 1);
    return cushim_text_finish(&text, NULL) && cushim_link_add(set, "libcudadevrt", text, false);
}
