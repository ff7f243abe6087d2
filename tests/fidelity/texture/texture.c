/* Tries each texture and surface instruction on each shape and format, with random samplers and coordinates. */
#include <math.h>
#include <string.h>

#include "scene.h"

/* Where a thread's inputs lie. A surface's values take the place of the level and the gradients. */
enum {
    LAYER = 3,
    LEVEL,
    OFFSETS = 9
};

typedef struct {
    const char *name, *geometry, *coordinates, *offsets;
    CUresourcetype storage;
    CUDA_ARRAY3D_DESCRIPTOR shape;
} layout;

#define ARRAY CU_RESOURCE_TYPE_ARRAY
static const layout layouts[] = {
    {"1d", "1d", "{i0}", "{i9}", ARRAY, {.Width = 23}},
    {"2d", "2d", "{i0, i1}", "{i9, i10}", ARRAY, {.Width = 13, .Height = 9}},
    {"3d", "3d", "{i0, i1, i2, i2}", "{i9, i10, i11, i11}", ARRAY, {.Width = 9, .Height = 5, .Depth = 6}},
    {"a1d", "a1d", "{i3, i0}", "{i9}", ARRAY, {.Width = 11, .Depth = 3, .Flags = CUDA_ARRAY3D_LAYERED}},
    {"a2d",
     "a2d",
     "{i3, i0, i1, i1}",
     "{i9, i10}",
     ARRAY,
     {.Width = 10, .Height = 7, .Depth = 3, .Flags = CUDA_ARRAY3D_LAYERED}},
    {"cube",
     "cube",
     "{i0, i1, i2, i2}",
     NULL,
     ARRAY,
     {.Width = 10, .Height = 10, .Depth = 6, .Flags = CUDA_ARRAY3D_CUBEMAP}},
    {"acube",
     "acube",
     "{i3, i0, i1, i2}",
     NULL,
     ARRAY,
     {.Width = 8, .Height = 8, .Depth = 12, .Flags = CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED}},
    {"pitched", "2d", "{i0, i1}", "{i9, i10}", CU_RESOURCE_TYPE_PITCH2D, {.Width = 37, .Height = 11}},
    {"linear", "1d", "{i0}", "{i9}", CU_RESOURCE_TYPE_LINEAR, {.Width = 50}},
};
enum {
    SURFACE_LAYOUTS = 5,
    ARRAY_LAYOUTS = 7
};

static const texel_type types[] = {
    {"f32", CU_AD_FORMAT_FLOAT, 4, 0},
    {"f16", CU_AD_FORMAT_HALF, 2, 0},
    {"unorm8", CU_AD_FORMAT_UNSIGNED_INT8, 1, 0},
    {"unorm16", CU_AD_FORMAT_UNSIGNED_INT16, 2, 0},
    {"snorm8", CU_AD_FORMAT_SIGNED_INT8, 1, 0},
    {"snorm16", CU_AD_FORMAT_SIGNED_INT16, 2, 0},
    {"srgb", CU_AD_FORMAT_UNSIGNED_INT8, 1, CU_TRSF_SRGB},
    {"u8", CU_AD_FORMAT_UNSIGNED_INT8, 1, CU_TRSF_READ_AS_INTEGER},
    {"u16", CU_AD_FORMAT_UNSIGNED_INT16, 2, CU_TRSF_READ_AS_INTEGER},
    {"u32", CU_AD_FORMAT_UNSIGNED_INT32, 4, 0},
    {"s8", CU_AD_FORMAT_SIGNED_INT8, 1, CU_TRSF_READ_AS_INTEGER},
    {"s16", CU_AD_FORMAT_SIGNED_INT16, 2, CU_TRSF_READ_AS_INTEGER},
    {"s32", CU_AD_FORMAT_SIGNED_INT32, 4, CU_TRSF_READ_AS_INTEGER},
};
enum {
    BLENDED_TYPES = 7
};

/* Flags that say how to try a texture. */
enum {
    LINEAR = 1,
    MIPMAP = 2,
    BY_INDEX = 4,
    SPECIALS = 8,
    SEAMLESS = 16,
    NARROWED = 32, /* through a view of some levels and layers */
    GRADIENTS = 64
};

static scene scene_of(const layout *shape, const texel_type *type)
{
    scene subject = {.storage = shape->storage, .shape = shape->shape, .type = type};
    subject.shape.NumChannels = 1u << random_below(3);
    return subject;
}

static CUDA_TEXTURE_DESC random_sampler(const texel_type *type, unsigned how)
{
    CUDA_TEXTURE_DESC sampler = {.flags = type->flags | (how & SEAMLESS ? CU_TRSF_SEAMLESS_CUBEMAP : 0)};
    sampler.filterMode = how & LINEAR ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    sampler.flags |= random_below(2) ? CU_TRSF_NORMALIZED_COORDINATES : 0;
    for (int axis = 0; axis < 3; axis++)
        sampler.addressMode[axis] = (CUaddress_mode)random_below(4);
    for (int channel = 0; channel < 4; channel++)
        sampler.borderColor[channel] = random_between(-0.5F, 1.25F);
    sampler.mipmapFilterMode = (CUfilter_mode)(random_below(4) != 0);
    sampler.mipmapLevelBias = random_between(-1, 1);
    sampler.minMipmapLevelClamp = random_between(-1, 0.75F);
    sampler.maxMipmapLevelClamp = random_between(2, 5);
    return sampler;
}

static uint32_t random_coordinate(size_t size, bool normalized)
{
    static const float specials[] = {0, -0.0F, 1, -1, 0.5F, INFINITY, -INFINITY, NAN, 1e-40F, -1e-30F, 65536.3F, -3e9F};
    float whole = normalized ? 1 : (float)size;
    switch (random_below(16)) {
    case 0:
        return bits_of(specials[random_below(COUNT(specials))]);
    case 1:
        return bits_of((float)random_below(2 * (uint32_t)size + 1) / (normalized ? 2 * (float)size : 2));
    case 2:
    case 3:
        return bits_of(random_between(-3 * whole, 3 * whole));
    default:
        return bits_of(random_between(-whole / 8, whole + whole / 8));
    }
}

static void fill_inputs(thread_inputs inputs, const CUDA_ARRAY3D_DESCRIPTOR *shape, bool normalized, unsigned how)
{
    const size_t sizes[3] = {shape->Width, shape->Height ? shape->Height : 1, shape->Depth ? shape->Depth : 1};
    memset(inputs, 0, sizeof(thread_inputs));
    for (int thread = 0; thread < THREADS; thread++) {
        uint32_t *input = inputs[thread];
        for (int axis = 0; axis < 3; axis++) {
            if (how & BY_INDEX)
                input[axis] = random_below((uint32_t)sizes[axis] + 2) - 1;
            else if (shape->Flags & CUDA_ARRAY3D_CUBEMAP)
                input[axis] = bits_of(random_between(-3, 3));
            else
                input[axis] = random_coordinate(sizes[axis], normalized);
            input[OFFSETS + axis] = random_below(thread < 16 ? 256 : 7) - 3;
        }
        input[LAYER] = random_below(5) - 1;
        input[LEVEL] = how & BY_INDEX ? random_below(6) - 1 : bits_of(random_between(-1, 4));
        if (how & GRADIENTS)
            input[LEVEL] = bits_of(random_between(-0.5F, 0.5F));
    }
}

static void try_texture(const char *label, const layout *shape, const texel_type *type, unsigned how, const char *code)
{
    char name[128] = "";
    APPEND(name, "%s %s %s%s%s%s%s%s", label, shape->name, type->name, how & LINEAR ? " linear" : "",
           how & MIPMAP ? " mipmap" : "", how & SPECIALS ? " specials" : "", how & SEAMLESS ? " seamless" : "",
           how & NARROWED ? " view" : "");
    begin_trial(name);
    scene subject = scene_of(shape, type);
    subject.storage = how & MIPMAP ? CU_RESOURCE_TYPE_MIPMAPPED_ARRAY : subject.storage;
    subject.has_specials = how & SPECIALS;
    build_scene(&subject);
    CUDA_TEXTURE_DESC sampler = random_sampler(type, how);
    CUDA_RESOURCE_VIEW_DESC view = {
        .format = (CUresourceViewFormat)(CU_RES_VIEW_FORMAT_UINT_1X32 + subject.shape.NumChannels / 2),
        .width = subject.shape.Width,
        .height = subject.shape.Height,
        .depth = subject.shape.Depth,
        .firstMipmapLevel = 1,
        .lastMipmapLevel = 2,
    };
    view.firstLayer = view.lastLayer = subject.shape.Flags & CUDA_ARRAY3D_LAYERED ? 1 : 0;
    CUtexObject texture;
    MUST(cuTexObjectCreate(&texture, &subject.resource, &sampler, how & NARROWED ? &view : NULL));
    thread_inputs inputs;
    fill_inputs(inputs, &subject.shape, sampler.flags & CU_TRSF_NORMALIZED_COORDINATES || how & MIPMAP, how);
    CUdeviceptr results = run_code(code, inputs, texture);
    MUST(cuTexObjectDestroy(texture));
    destroy_scene(&subject);
    end_trial(results, sizeof(uint32_t[THREADS][4]));
}

/* @p rest is the operands that follow the coordinates. */
static void try_fetch(const char *opcode, const layout *shape, const texel_type *type, unsigned how, const char *rest)
{
    char label[64] = "", code[256] = "";
    APPEND(label, "%s%s%s", opcode, how & BY_INDEX ? " by index" : "", rest == shape->offsets ? " with offsets" : "");
    APPEND(code, "%s.%s.v4.%s.%s {o0, o1, o2, o3}, [c, %s]%s%s", opcode, shape->geometry,
           type < types + BLENDED_TYPES ? "f32" : "u32", how & BY_INDEX ? "s32" : "f32", shape->coordinates,
           *rest ? ", " : "", rest);
    try_texture(label, shape, type, how, code);
}

static void try_fetches(const layout *shape, const texel_type *type)
{
    static const char *const gathers[] = {"tld4.r", "tld4.g", "tld4.b", "tld4.a"};
    bool is_cube = shape->shape.Flags & CUDA_ARRAY3D_CUBEMAP, blends = type < types + BLENDED_TYPES;
    if (!is_cube)
        try_fetch("tex", shape, type, BY_INDEX, "");
    if (shape->storage == CU_RESOURCE_TYPE_LINEAR)
        return;
    for (unsigned how = 0; how <= LINEAR; how++) {
        try_fetch("tex", shape, type, how, "");
        if (blends)
            try_fetch("tex", shape, type, how | (is_cube ? SEAMLESS : 0), is_cube ? "" : shape->offsets);
        if (blends && shape->storage == ARRAY)
            try_fetch("tex.level", shape, type, how | MIPMAP, "i4");
        if (type < types + 2)
            try_fetch("tex", shape, type, how | SPECIALS, "");
    }
    if (is_cube || strstr(shape->geometry, "2d"))
        try_fetch(gathers[(type - types) % 4], shape, type, 0, !is_cube && blends ? shape->offsets : "");
}

static void try_array_extras(const layout *shape)
{
    bool is_cube = shape->shape.Flags & CUDA_ARRAY3D_CUBEMAP;
    try_fetch("tex.base", shape, types, MIPMAP | LINEAR, "");
    try_fetch("tex.level", shape, types, MIPMAP | NARROWED, "i4");
    if (is_cube) {
        try_fetch("tex.level", shape, types, MIPMAP | LINEAR | SEAMLESS, "i4");
    } else {
        try_fetch("tex.level", shape, types, MIPMAP | BY_INDEX, "i4");
        try_fetch("tex", shape, types, BY_INDEX, shape->offsets);
    }
    try_texture("txq", shape, types, 0, "txq.width.b32 o0, [c]; txq.height.b32 o1, [c]; txq.depth.b32 o2, [c]");
    try_texture("txq.level", shape, types, MIPMAP | BY_INDEX,
                "txq.level.width.b32 o0, [c], i4; txq.level.height.b32 o1, [c], i4; txq.level.depth.b32 o2, [c], i4");
    for (const layout *other = layouts; other < layouts + ARRAY_LAYOUTS; other++) {
        layout mixed = *other;
        char name[32] = "";
        APPEND(name, "%s on %s", other->name, shape->name);
        mixed.name = name;
        mixed.shape = shape->shape;
        if (other != shape)
            try_fetch("tex", &mixed, types, LINEAR, "");
    }
}

static void try_other_forms(void)
{
    static const size_t widths[] = {1, 4097, 8191, 8193, 16383, 16385, 40001};
    for (const texel_type *type = types; type < types + BLENDED_TYPES; type++) {
        try_texture("tex to f16x2", &layouts[1], type, LINEAR, "tex.2d.v2.f16x2.f32 {o0, o1}, [c, {i0, i1}]");
        try_texture("tex to f16", &layouts[1], type, LINEAR,
                    "tex.2d.v4.f16.f32 {h0, h1, h2, h3}|p, [c, {i0, i1}]; mov.b32 o0, {h0, h1}; mov.b32 o1, {h2, h3}; "
                    "selp.b32 o2, 1, 2, p");
    }
    for (size_t i = 0; i < 2 * COUNT(widths); i++) {
        layout wide = layouts[1];
        char name[32] = "";
        wide.shape.Width = i % 2 ? 3 : widths[i / 2];
        wide.shape.Height = i % 2 ? widths[i / 2] : 3;
        APPEND(name, "%zux%zu", wide.shape.Width, wide.shape.Height);
        wide.name = name;
        try_fetch("tex", &wide, &types[3], LINEAR, "");
    }
    /* The level that gradients give is exact only for steps along one axis of a texture whose size is a power of 2. */
    static const char *const steps[] = {"{i4}, {i5}", "{i5, i5}, {i5, i4}", "{i5, i5, i4, i4}, {i5, i5, i5, i5}"};
    for (int i = 0; i < 3; i++) {
        layout even = layouts[i];
        even.shape = (CUDA_ARRAY3D_DESCRIPTOR){.Width = 16, .Height = i > 0 ? 16 : 0, .Depth = i > 1 ? 16 : 0};
        try_fetch("tex.grad", &even, types, MIPMAP | LINEAR | GRADIENTS, steps[i]);
    }
}

/* Each thread's x is a multiple of @p step. Threads that store to one place store the same values. */
static void try_surface(const char *opcode, const layout *shape, const texel_type *type, unsigned step,
                        const char *code)
{
    char name[128] = "";
    APPEND(name, "%s %s %s", opcode, shape->name, type->name);
    begin_trial(name);
    scene subject = scene_of(shape, type);
    bool by_texel = strstr(opcode, ".p."), reduces = strstr(opcode, "sured");
    subject.shape.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
    subject.shape.NumChannels = reduces                                     ? 1u + !!strstr(opcode, "64")
                                : type->format >= CU_AD_FORMAT_UNORM_INT8X1 ? 4
                                                                            : subject.shape.NumChannels;
    build_scene(&subject);
    CUsurfObject surface;
    MUST(cuSurfObjectCreate(&surface, &subject.resource));

    size_t row = subject.shape.Width * (by_texel ? 1 : subject.shape.NumChannels * type->bytes);
    const size_t sizes[4] = {row / step, subject.shape.Height, subject.shape.Depth, subject.shape.Depth};
    uint32_t margin = strstr(opcode, ".trap") ? 0 : 1, salt = (uint32_t)random_bits();
    thread_inputs inputs = {{0}};
    for (int thread = 0; thread < THREADS; thread++) {
        uint32_t *input = inputs[thread];
        for (int axis = 0; axis < 4; axis++)
            input[axis] = random_below((uint32_t)sizes[axis] + 2 * margin) - margin;
        uint32_t column = strstr(opcode, ".clamp") ? 0 : input[0];
        input[0] *= step;
        for (uint32_t i = 0; i < 4; i++) {
            uint32_t mixed = (salt + column * 4 + i) * 0x9e3779b9;
            input[LEVEL + i] = reduces     ? (uint32_t)random_bits()
                               : mixed % 3 ? bits_of((float)(int32_t)mixed * 0x1.4p-31F)
                                           : (uint32_t)((int32_t)mixed >> 14 >> mixed % 11);
        }
    }
    size_t size = sizeof(uint32_t[THREADS][4]);
    CUdeviceptr results = run_code(code, inputs, surface);
    if (reduces || strstr(opcode, "sust"))
        results = copy_of_array(&subject, &size);
    MUST(cuSurfObjectDestroy(surface));
    destroy_scene(&subject);
    end_trial(results, size);
}

static void try_surface_access(const char *action, const layout *shape, const char *suffix, const texel_type *type,
                               unsigned step, const char *values)
{
    char opcode[64] = "", code[512] = "";
    APPEND(opcode, "%s.%s.%s", action, shape->geometry, suffix);
    APPEND(code, "mov.b64 q0, {i4, i5}; mov.b64 q1, {i6, i7}; mov.b32 {h0, h1}, i4; mov.b32 {h2, h3}, i5;\n");
    if (strstr(action, "suld"))
        APPEND(code, "%s %s, [c, %s];\n", opcode, values, shape->coordinates);
    else
        APPEND(code, "%s [c, %s], %s;\n", opcode, shape->coordinates, values);
    APPEND(code, "%s",
           values[1] == 'h'   ? "mov.b32 o0, {h0, h1}; mov.b32 o1, {h2, h3}"
           : values[1] == 'q' ? "mov.b64 {o0, o1}, q0; mov.b64 {o2, o3}, q1"
                              : "mov.b32 o0, i4; mov.b32 o1, i5; mov.b32 o2, i6; mov.b32 o3, i7");
    try_surface(opcode, shape, type, step, code);
}

static void try_surfaces(const layout *shape, const char *mode)
{
    static const struct {
        const char *type, *values;
        unsigned bytes;
    } accesses[] = {
        {"b8", "{h0}", 1},
        {"b16", "{h0}", 2},
        {"b32", "{i4}", 4},
        {"b64", "{q0}", 8},
        {"v2.b8", "{h0, h1}", 2},
        {"v4.b8", "{h0, h1, h2, h3}", 4},
        {"v4.b16", "{h0, h1, h2, h3}", 8},
        {"v2.b64", "{q0, q1}", 16},
        {"v4.b32", "{i4, i5, i6, i7}", 16},
    };
    static const char *const reductions[][2] = {{"b.add", "u32"}, {"b.add", "u64"}, {"b.min", "s32"}, {"b.max", "u64"},
                                                {"b.and", "b32"}, {"b.or", "b32"},  {"p.min", "b32"}, {"p.max", "b64"}};
    for (size_t i = 0; i < COUNT(accesses); i++) {
        char suffix[32] = "";
        APPEND(suffix, "%s.%s", accesses[i].type, mode);
        const texel_type *type = &types[accesses[i].bytes > 8 ? 9 : 7 + i % 3];
        try_surface_access("suld.b", shape, suffix, type, accesses[i].bytes, accesses[i].values);
        try_surface_access("sust.b", shape, suffix, type, accesses[i].bytes, accesses[i].values);
    }
    for (size_t i = 0; i < COUNT(reductions) && !shape->shape.Flags; i++) {
        char action[32] = "", suffix[32] = "";
        APPEND(action, "sured.%s", reductions[i][0]);
        APPEND(suffix, "%s.%s", reductions[i][1], mode);
        bool wide = strstr(suffix, "64");
        try_surface_access(action, shape, suffix, &types[*mode == 'z' ? 12 : 9],
                           *reductions[i][0] == 'p' ? 1
                           : wide                   ? 8
                                                    : 4,
                           wide ? "q0" : "i4");
    }
}

static void try_formatted_stores(void)
{
    static const texel_type fractions[] = {
        {"unorm8x4", CU_AD_FORMAT_UNORM_INT8X4, 1, 0},
        {"unorm16x4", CU_AD_FORMAT_UNORM_INT16X4, 2, 0},
        {"snorm8x4", CU_AD_FORMAT_SNORM_INT8X4, 1, 0},
        {"snorm16x4", CU_AD_FORMAT_SNORM_INT16X4, 2, 0},
    };
    for (size_t i = 0; i < 12; i++) {
        const texel_type *type = i < 2 ? &types[i] : i < 8 ? &types[BLENDED_TYPES + i - 2] : &fractions[i - 8];
        try_surface_access("sust.p", &layouts[0], "v4.b32.zero", type, 1, "{i4, i5, i6, i7}");
        try_surface_access("sust.p", &layouts[1], "v2.b32.trap", type, 1, "{i4, i5}");
        try_surface_access("sust.p", &layouts[2], "b32.clamp", type, 1, "{i4}");
    }
}

void run_trials(void)
{
    for (const layout *shape = layouts; shape < layouts + COUNT(layouts); shape++)
        for (const texel_type *type = types; type < types + COUNT(types); type++)
            try_fetches(shape, type);
    for (const layout *shape = layouts; shape < layouts + ARRAY_LAYOUTS; shape++)
        try_array_extras(shape);
    try_other_forms();
    for (const layout *shape = layouts; shape < layouts + SURFACE_LAYOUTS; shape++) {
        try_surfaces(shape, "trap");
        try_surfaces(shape, "clamp");
        try_surfaces(shape, "zero");
    }
    try_formatted_stores();
    for (const layout *shape = layouts; shape < layouts + ARRAY_LAYOUTS; shape++)
        try_surface("suq", shape, &types[1], 1, "suq.width.b32 o0, [c]; suq.height.b32 o1, [c]; suq.depth.b32 o2, [c]");
}
