#include "link/label.h"

#include "image/ptx.h"

#define LABEL_START "/* Linked by the cushim mock for sm_"
#define MACHINE_CODE ", from machine code"

void cushim_link_write_label(link_text *text, link_label label)
{
    cushim_text_print(text, LABEL_START "%u%s. */ ", label.arch, label.is_machine_code ? MACHINE_CODE : "");
}

link_label cushim_link_label_of(const char *text, size_t size)
{
    link_label label = {0};
    if (!has_prefix(text, size, LABEL_START))
        return label;
    size_t at = strlen(LABEL_START);
    for (; at < size && ptx_is_digit(text[at]); at++)
        label.arch = 10 * label.arch + (unsigned)(text[at] - '0');
    label.is_machine_code = has_prefix(text + at, size - at, MACHINE_CODE);
    return label;
}
