/* paint(words, surface): adds x + (y << 16) to each word of a grid, and writes the sum to pixel (x, y) as well.
 * A row is a block. */
#pragma once

static const char paint_ptx[] = ".version 7.0\n"
                                ".target sm_52\n"
                                ".address_size 64\n"
                                ".visible .entry paint(.param .u64 words, .param .u64 surface)\n"
                                "{\n"
                                "    .reg .u32 %x, %y, %width, %i, %sum, %x_bytes;\n"
                                "    .reg .u64 %word, %surface;\n"
                                "    mov.u32 %x, %tid.x;\n"
                                "    mov.u32 %y, %ctaid.x;\n"
                                "    mov.u32 %width, %ntid.x;\n"
                                "    mad.lo.u32 %i, %y, %width, %x;\n"
                                "    ld.param.u64 %word, [words];\n"
                                "    ld.param.u64 %surface, [surface];\n"
                                "    mad.wide.u32 %word, %i, 4, %word;\n"
                                "    ld.u32 %sum, [%word];\n"
                                "    add.u32 %sum, %sum, %x;\n"
                                "    mad.lo.u32 %sum, %y, 65536, %sum;\n"
                                "    st.u32 [%word], %sum;\n"
                                "    mul.lo.u32 %x_bytes, %x, 4;\n"
                                "    sust.b.2d.b32.trap [%surface, {%x_bytes, %y}], {%sum};\n"
                                "    ret;\n"
                                "}\n";
