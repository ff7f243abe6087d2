/* Tries each matrix instruction on whole fragments of random, extreme and special values. */
#include <stdio.h>
#include <string.h>

#include "../shared/trials.h"

typedef struct {
    const char *name;
    int bits, exponent_bits;
} element;

static const element f16 = {"f16", 16, 5}, bf16 = {"bf16", 16, 8}, tf32 = {"tf32", 32, 8}, f32 = {"f32", 32, 8},
                     f64 = {"f64", 64, 11}, e4m3 = {"e4m3", 8, 4}, e5m2 = {"e5m2", 8, 5}, s32 = {"s32", 32, 0},
                     s8 = {"s8", 8, 0}, u8 = {"u8", 8, 0}, s4 = {"s4", 4, 0}, u4 = {"u4", 4, 0}, b1 = {"b1", 1, 0};

typedef struct {
    int m, n, k;
} shape;

typedef struct {
    const element *d, *a, *b, *c;
} types;

static const char *const orders[] = {"row.col", "row.row", "col.col", "col.row"};
static const shape wmma_shapes[] = {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}};

/* Each warp gets one kind of values. */
typedef enum {
    CLOSE,
    SPREAD,
    ANY_BITS,
    MOSTLY_ZERO,
    UNDERFLOWING,
    OVERFLOWING,
    ZEROS,
    SUBNORMAL,
    VALUE_KINDS
} value_kind;

enum {
    MAX_INPUTS = 25,
    ROW_BYTES = 32 * 8,
    MEMORY_BYTES = 8192
};

static int random_exponent(value_kind kind, int bias, bool is_sum)
{
    int choice = (int)random_below(256), top = 2 * bias + 1;
    switch (kind) {
    case CLOSE:
        return bias - 2 + choice % 5;
    case SPREAD:
        return bias - 7 + choice % 13;
    case ANY_BITS:
        return (int)random_below((uint32_t)top + 1);
    case MOSTLY_ZERO:
        return choice < 200 ? -1 : choice < 250 ? bias : top;
    case UNDERFLOWING:
        return is_sum ? choice % 3 - 1 : bias / 2 - choice % 16;
    case OVERFLOWING:
        return is_sum ? top - 1 - choice % 3 : bias + bias / 2 - 3 + choice % 5;
    case ZEROS:
        return choice < 8 ? 0 : -1;
    default:
        return choice < 128 ? 0 : (int)random_below((uint32_t)bias + 8);
    }
}

static uint64_t random_element(const element *type, value_kind kind, bool is_sum)
{
    uint64_t bits = random_bits() >> (64 - type->bits), sign = (uint64_t)1 << (type->bits - 1);
    if (!type->exponent_bits)
        return is_sum && kind % 2 ? sign - (256u << kind) + bits % (512u << kind) : bits;
    int fraction_bits = type->bits - 1 - type->exponent_bits;
    int exponent = random_exponent(kind, (1 << (type->exponent_bits - 1)) - 1, is_sum);
    uint64_t fraction =
        exponent < 0 || (kind == MOSTLY_ZERO && bits % 4) ? 0 : bits & (((uint64_t)1 << fraction_bits) - 1);
    return (bits & sign) | (uint64_t)(exponent < 0 ? 0 : exponent) << fraction_bits | fraction;
}

static uint64_t *fill_rows(uint64_t *next, int rows, const element *type, value_kind kind, bool is_sum)
{
    for (int i = 0; i < rows * 32; i++, next++) {
        *next = 0;
        for (int shift = 0; shift < 32; shift += type->bits)
            *next |= random_element(type, kind, is_sum) << shift;
    }
    return next;
}

/* Each four bits pick two of four places, in rising order. A tf32 takes up two places. */
static uint64_t *fill_metadata(uint64_t *next, const element *type)
{
    static const uint64_t picks[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd};
    for (int lane = 0; lane < 32; lane++, next++) {
        *next = 0;
        for (int shift = 0; shift < 32; shift += 4)
            *next |= picks[random_below(type == &tf32 ? 2 : COUNT(picks))] << shift;
    }
    return next;
}

static void append_vector(char (*text)[512], const char *before, char letter, int first, int count)
{
    for (int i = 0; i < count; i++)
        APPEND(*text, "%s%s%c%d%s", i ? "" : before, i ? ", " : "{", letter, first + i, i == count - 1 ? "}" : "");
}

/* The code finds its inputs in i0 and on, and leaves its outputs in o0 and on. */
static void run_on_rows(const char *code, int bits, int inputs, int outputs, unsigned warps, CUdeviceptr from,
                        CUdeviceptr to, CUdeviceptr memory)
{
    char body[6144] = "";
    APPEND(body, ".reg .b%d i<%d>, o<8>;\nmad.wide.u32 a, warp, %d, a; mad.wide.u32 a, lane, 8, a;\n", bits, MAX_INPUTS,
           inputs * ROW_BYTES);
    APPEND(body, "mad.wide.u32 b, warp, %d, b; mad.wide.u32 b, lane, %d, b;\n", outputs * bits * 4, bits / 8);
    for (int i = 0; i < inputs; i++)
        APPEND(body, "ld.global.b%d i%d, [a + %d];\n", bits, i, i * ROW_BYTES);
    APPEND(body, "%s;\n", code);
    for (int i = 0; i < outputs; i++)
        APPEND(body, "st.global.b%d [b + %d], o%d;\n", bits, i * bits * 4, i);
    run_body(body, warps, from, to, memory);
}

static int register_bits(const element *type)
{
    return type == &f64 ? 64 : 32;
}

static int registers_for(int elements, const element *type)
{
    return elements * type->bits / 32 / register_bits(type);
}

static int wmma_factor_registers(int elements, const element *type)
{
    return type == &f16 ? 8 : registers_for(elements, type);
}

/* A dense product has a selector of -1. */
static void try_product(const char *opcode, types of, int sums, int a, int b, int selector)
{
    static uint64_t inputs[VALUE_KINDS * MAX_INPUTS * 32];
    int d = registers_for(sums, of.d), c = registers_for(sums, of.c), bits = register_bits(of.d);
    char name[256] = "", code[512] = "";
    APPEND(name, "%s", opcode);
    APPEND(code, "%s", opcode);
    append_vector(&code, " ", 'o', 0, d);
    append_vector(&code, ", ", 'i', 0, a);
    append_vector(&code, ", ", 'i', a, b);
    append_vector(&code, ", ", 'i', a + b, c);
    if (selector >= 0) {
        APPEND(name, " %d", selector);
        APPEND(code, ", i%d, %d", a + b + c, selector);
    }
    begin_trial(name);
    uint64_t *next = inputs;
    for (value_kind kind = 0; kind < VALUE_KINDS; kind++) {
        next = fill_rows(next, a, of.a, kind, false);
        next = fill_rows(next, b, of.b, kind, false);
        next = fill_rows(next, c, of.c, kind, true);
        next = fill_metadata(next, of.a);
    }
    size_t size = (size_t)VALUE_KINDS * d * bits * 4;
    CUdeviceptr results = upload(NULL, size);
    run_on_rows(code, bits, a + b + c + 1, d, VALUE_KINDS, upload(inputs, (size_t)(next - inputs) * sizeof *next),
                results, 0);
    end_trial(results, size);
}

static void try_mma(shape size, const char *order, types of, const char *suffix)
{
    char opcode[128] = "";
    APPEND(opcode, "mma.sync.aligned.m%dn8k%d.%s.%s.%s.%s.%s%s", size.m, size.k, order, of.d->name, of.a->name,
           of.b->name, of.c->name, suffix);
    int products = size.k == 4 && of.a == &f16 ? 4 : 1;
    try_product(opcode, of, products * size.m * 8, registers_for(products * size.m * size.k, of.a),
                registers_for(products * 8 * size.k, of.b), -1);
}

/* A row of A, with the elements that are left out, is @p words long. */
static void try_sparse_mma(int words, types of, const char *suffix)
{
    int k = words * 32 / of.a->bits, selectors = (of.a->bits < 16 ? 16 : 32) / words;
    for (int selector = 0; selector < selectors; selector++) {
        char opcode[128] = "";
        APPEND(opcode, "mma.sp%s.sync.aligned.m16n8k%d.row.col.%s.%s.%s.%s%s", selector % 2 ? "" : "::ordered_metadata",
               k, of.d->name, of.a->name, of.b->name, of.c->name, suffix);
        try_product(opcode, of, 128, words / 4, words / 4, selector);
    }
}

static void try_every_mma(void)
{
    static const types floats[] = {
        {&f16, &f16, &f16, &f16},   {&f32, &f16, &f16, &f32},   {&f32, &bf16, &bf16, &f32}, {&f32, &tf32, &tf32, &f32},
        {&f32, &e4m3, &e4m3, &f32}, {&f32, &e5m2, &e4m3, &f32}, {&f16, &e4m3, &e5m2, &f16}, {&f16, &e5m2, &e5m2, &f16},
    };
    static const types integers[] = {{&s32, &s8, &s8, &s32}, {&s32, &u8, &s8, &s32}, {&s32, &u8, &u8, &s32},
                                     {&s32, &s4, &s4, &s32}, {&s32, &s4, &u4, &s32}, {&s32, &u4, &u4, &s32}};
    static const char *const roundings[] = {"", ".rz", ".rm", ".rp"};
    for (int i = 0; i < 4; i++) {
        try_mma((shape){8, 8, 4}, orders[i], floats[0], "");
        try_mma((shape){8, 8, 4}, orders[i], floats[1], "");
        try_mma((shape){8, 8, 4}, orders[i], (types){&f32, &f16, &f16, &f16}, "");
        for (int k = 2; k <= 16; k *= 2)
            try_mma(k == 2 ? (shape){8, 8, 4} : (shape){16, 8, k}, "row.col", (types){&f64, &f64, &f64, &f64},
                    roundings[i]);
    }
    for (const types *of = floats; of < floats + COUNT(floats); of++)
        for (int words = 4; words <= 8; words *= 2) {
            try_mma((shape){16, 8, words * 32 / of->a->bits}, "row.col", *of, "");
            if (of->a->bits > 8 || (words == 8 && of->d == &f32))
                try_sparse_mma(2 * words, *of, "");
        }
    for (int i = 0; i < 6; i++) {
        int m = i < 2 ? 8 : 16, words = i < 4 ? 4 : 8;
        for (const types *of = integers; of < integers + COUNT(integers); of++) {
            try_mma((shape){m, 8, words * 32 / of->a->bits}, "row.col", *of, i % 2 ? ".satfinite" : "");
            if (m == 16)
                try_sparse_mma(2 * words, *of, i % 2 ? ".satfinite" : "");
        }
        try_mma((shape){m, 8, words * 32}, "row.col", (types){&s32, &b1, &b1, &s32}, i % 2 ? ".xor.popc" : ".and.popc");
    }
}

static void try_wmma(shape size, const char *order, types of, const char *modifiers)
{
    char opcode[128] = "";
    APPEND(opcode, "wmma.mma.sync.aligned.%s.m%dn%dk%d.%s", order, size.m, size.n, size.k, of.d->name);
    if (of.a != &f16)
        APPEND(opcode, ".%s.%s", of.a->name, of.b->name);
    APPEND(opcode, ".%s%s", of.c->name, modifiers);
    try_product(opcode, of, size.m * size.n, wmma_factor_registers(size.m * size.k, of.a),
                wmma_factor_registers(size.n * size.k, of.b), -1);
}

static void try_every_wmma(void)
{
    static const types all[] = {{&f16, &f16, &f16, &f16}, {&f32, &f16, &f16, &f32},   {&f16, &f16, &f16, &f32},
                                {&f32, &f16, &f16, &f16}, {&f32, &bf16, &bf16, &f32}, {&s32, &s8, &s8, &s32},
                                {&s32, &u8, &u8, &s32}};
    for (size_t i = 0; i < COUNT(all); i++)
        for (size_t j = 0; j < COUNT(wmma_shapes); j++)
            try_wmma(wmma_shapes[j], orders[(i + j) % 4], all[i], all[i].a == &s8 ? ".satfinite" : "");
    for (int i = 0; i < 4; i++) {
        try_wmma((shape){16, 16, 8}, orders[i], (types){&f32, &tf32, &tf32, &f32}, "");
        try_wmma((shape){8, 8, 4}, orders[i], (types){&f64, &f64, &f64, &f64}, i % 2 ? ".rz" : "");
    }
    try_wmma((shape){8, 8, 32}, "row.col", (types){&s32, &s4, &s4, &s32}, ".satfinite");
    try_wmma((shape){8, 8, 32}, "row.col", (types){&s32, &u4, &u4, &s32}, "");
    try_wmma((shape){8, 8, 128}, "row.col", (types){&s32, &b1, &b1, &s32}, ".xor.popc");
    try_wmma((shape){8, 8, 128}, "row.col", (types){&s32, &b1, &b1, &s32}, ".and.popc");
}

/*
 * The instruction's address is in the register "at". It points to random bytes, which are in shared memory unless the
 * opcode says global. The result is the registers of a load, or the memory after a store.
 */
static void try_transfer(const char *opcode, const char *stride, bool loads, int registers, int bits)
{
    static const char copy[] = "mad.wide.u32 far, lane, 16, c; mov.u64 near, tile; mad.wide.u32 near, lane, 16, near;\n"
                               "mov.u32 left, 16; bar.sync 0;\n"
                               "again: ld.%s.v2.b64 {x, y}, [%s]; st.%s.v2.b64 [%s], {x, y};\n"
                               "add.u64 far, far, 512; add.u64 near, near, 512; sub.u32 left, left, 1;\n"
                               "setp.ne.u32 more, left, 0; @more bra again; bar.sync 0";
    uint64_t bytes[MEMORY_BYTES / 8];
    char name[256] = "", instruction[512] = "", code[2048] = "";
    APPEND(name, "%s%s", opcode, stride);
    APPEND(instruction, "%s", opcode);
    append_vector(&instruction, loads ? " " : " [at], ", loads ? 'o' : 'i', 0, registers);
    APPEND(instruction, "%s%s", loads ? ", [at]" : "", stride);
    APPEND(code, ".shared .align 128 .b8 tile[%d]; .reg .b64 at, far, near, x, y; .reg .b32 left; .reg .pred more;\n{",
           MEMORY_BYTES);
    APPEND(code, copy, "global", "far", "shared", "near");
    APPEND(code, ";}\nmov.u64 at, %s;\n", strstr(opcode, ".global") ? "c" : "tile");
    if (!strstr(opcode, ".global") && !strstr(opcode, ".shared"))
        APPEND(code, "cvta.shared.u64 at, at;\n");
    if (strstr(opcode, "matrix"))
        APPEND(code, "xor.b32 left, lane, 21; mad.wide.u32 at, left, 48, at;\n");
    APPEND(code, "%s", instruction);
    if (!loads && !strstr(opcode, ".global")) {
        APPEND(code, ";\n");
        APPEND(code, copy, "shared", "near", "global", "far");
    }
    begin_trial(name);
    for (size_t i = 0; i < COUNT(bytes); i++)
        bytes[i] = random_bits();
    size_t size = (size_t)registers * bits * 4;
    CUdeviceptr memory = upload(bytes, sizeof bytes), results = upload(NULL, size);
    run_on_rows(code, bits, loads ? 0 : registers, loads ? registers : 0, 1, upload(bytes + 512, sizeof bytes / 2),
                results, memory);
    end_trial(loads ? results : memory, loads ? size : sizeof bytes);
}

static void try_wmma_transfers(shape size, char matrix, const element *type)
{
    static const char *const spaces[] = {".global", ".shared", ""};
    int elements = (matrix == 'b' ? size.k : size.m) * (matrix == 'a' ? size.k : size.n);
    int registers = matrix < 'c' ? wmma_factor_registers(elements, type) : registers_for(elements, type);
    for (int i = 0; i < 4; i++) {
        bool by_column = i % 2;
        if (type->bits < 8 && by_column != (matrix == 'b'))
            continue;
        char opcode[128] = "", stride[16] = "";
        APPEND(opcode, "wmma.%s.%c.sync.aligned.%s.m%dn%dk%d%s.%s", matrix == 'd' ? "store" : "load", matrix,
               by_column ? "col" : "row", size.m, size.n, size.k, spaces[(i + size.m) % 3], type->name);
        if (i >= 2)
            APPEND(stride, ", %d", 160 * 8 / type->bits);
        try_transfer(opcode, stride, matrix != 'd', registers, register_bits(type));
    }
}

static void try_wmma_fragments(shape size, const element *factor, const element *sum)
{
    for (const char *matrix = "abcd"; *matrix; matrix++)
        try_wmma_transfers(size, *matrix, *matrix < 'c' ? factor : sum);
}

static void try_every_transfer(void)
{
    static const char *const spaces[] = {".shared", ".shared::cta", ""};
    for (size_t i = 0; i < COUNT(wmma_shapes); i++) {
        try_wmma_fragments(wmma_shapes[i], &f16, &f16);
        try_wmma_fragments(wmma_shapes[i], &bf16, &f32);
        try_wmma_fragments(wmma_shapes[i], i % 2 ? &u8 : &s8, &s32);
    }
    try_wmma_fragments((shape){16, 16, 8}, &tf32, &f32);
    try_wmma_fragments((shape){8, 8, 4}, &f64, &f64);
    try_wmma_fragments((shape){8, 8, 32}, &s4, &s32);
    try_wmma_fragments((shape){8, 8, 128}, &b1, &s32);
    for (int i = 0; i < 36; i++) {
        char opcode[128] = "";
        int registers = 1 << i / 4 % 3;
        APPEND(opcode, "%smatrix.sync.aligned.m8n8.x%d%s%s.b16", i % 2 ? "ld" : "st", registers, i & 2 ? ".trans" : "",
               spaces[i / 12]);
        try_transfer(opcode, "", i % 2, registers, 32);
    }

    uint64_t inputs[32];
    begin_trial("movmatrix");
    fill_rows(inputs, 1, &s32, ANY_BITS, false);
    CUdeviceptr results = upload(NULL, 128);
    run_on_rows("movmatrix.sync.aligned.m8n8.trans.b16 o0, i0", 32, 1, 1, 1, upload(inputs, sizeof inputs), results, 0);
    end_trial(results, 128);
}

void run_trials(void)
{
    try_every_mma();
    try_every_wmma();
    try_every_transfer();
}
