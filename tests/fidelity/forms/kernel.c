/* Wraps each form in a kernel that loads its operands and stores its results. */
#include "forms.h"

static void declare(FILE *file, const operand *operands, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (operands[i].type->bits == 1)
            fprintf(file, ".reg .pred %c;\n", operands[i].name);
        else
            fprintf(file, ".reg .b%u %c;\n", operands[i].type->bits, operands[i].name);
    }
}

static void write_kernel(FILE *file, const form *subject, size_t number, size_t threads)
{
    fprintf(file,
            ".entry form%zu(.param .u64 inputs, .param .u64 outputs, .param .u64 cells)\n{\n"
            ".reg .b32 %%r<2>;\n.reg .b64 %%at;\n",
            number);
    declare(file, subject->inputs, subject->input_count);
    declare(file, subject->outputs, subject->output_count);
    fprintf(file, "mov.u32 %%r0, %%tid.x;\nmov.u32 %%r1, %%ctaid.x;\n");
    if (uses_register(subject, 's'))
        fprintf(file, ".shared .align 16 .b8 own[%d];\n.reg .b32 s;\nmov.u32 s, own;\nmad.lo.u32 s, %%r0, %d, s;\n",
                BLOCK_THREADS * CELL_BYTES, CELL_BYTES);
    fprintf(file, "mad.lo.u32 %%r0, %%r1, %d, %%r0;\n", BLOCK_THREADS);
    if (uses_register(subject, 'g'))
        fprintf(file, ".reg .b64 g;\nld.param.u64 g, [cells];\nmad.wide.u32 g, %%r0, %d, g;\n", CELL_BYTES);

    fputs("ld.param.u64 %at, [inputs];\nmad.wide.u32 %at, %r0, 8, %at;\n", file);
    for (size_t i = 0; i < subject->input_count; i++) {
        operand input = subject->inputs[i];
        if (input.type->bits == 1)
            fprintf(file, "ld.global.b32 %%r1, [%%at+%zu];\nsetp.ne.u32 %c, %%r1, 0;\n", i * threads * 8, input.name);
        else
            fprintf(file, "ld.global.b%u %c, [%%at+%zu];\n", input.type->bits, input.name, i * threads * 8);
    }
    fprintf(file, "%.*s;\n", subject->code_length, subject->name);
    fputs("ld.param.u64 %at, [outputs];\nmad.wide.u32 %at, %r0, 8, %at;\n", file);
    for (size_t i = 0; i < subject->output_count; i++) {
        operand output = subject->outputs[i];
        if (output.type->bits == 1)
            fprintf(file, "selp.u32 %%r1, 1, 0, %c;\nst.global.b32 [%%at+%zu], %%r1;\n", output.name, i * threads * 8);
        else
            fprintf(file, "st.global.b%u [%%at+%zu], %c;\n", output.type->bits, i * threads * 8, output.name);
    }
    fputs("ret;\n}\n", file);
}

void write_module(FILE *file, const form *forms, size_t count, size_t threads)
{
    fputs(".version 8.3\n.target sm_90\n.address_size 64\n", file);
    for (size_t i = 0; i < count; i++)
        write_kernel(file, &forms[i], i, threads);
}
