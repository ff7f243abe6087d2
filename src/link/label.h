/* The mock's linker gives PTX where the driver's gives a cubin. A comment at its start makes it load as that would. */
#pragma once

#include "link/text.h"

typedef struct {
    unsigned arch;        /**< 0 for PTX that the linker did not make */
    bool is_machine_code; /**< its kernels need code that had no PTX, so they cannot run */
} link_label;

void cushim_link_write_label(link_text *text, link_label label);
link_label cushim_link_label_of(const char *text, size_t size);
