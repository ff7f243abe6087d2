/* Pieces of PTX text, and ways to load them. */
#ifndef CONFORMANCE_SCENE_PTX_H
#define CONFORMANCE_SCENE_PTX_H

#include "../../scene.h"

#define HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"
#define HEAD HEADER
#define ENTRY ".visible .entry k() { ret; }\n"

static inline void see_text(const char *text)
{
    SEE(cuModuleLoadData(OUT(CUmodule), text));
}

static inline CUfunction compiled(const char *text)
{
    CUmodule module;
    CUfunction function;
    MUST(cuModuleLoadData(&module, text));
    MUST(cuModuleGetFunction(&function, module, "k"));
    return function;
}

#endif
