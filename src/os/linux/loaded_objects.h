/* Questions about the ELF objects that are already in this process. */
#pragma once

#include <stdbool.h>

/* The strings last as long as the object stays loaded, and all but path may be NULL. */
struct cushim_object_facts {
    const char *path, *run_path, *interpreter;
    bool is_program, is_driver, is_own;
};

void cushim_own_object(struct cushim_object_facts *facts);
void cushim_program_object(struct cushim_object_facts *facts);

/* False for an address that is not in executable code: a variable, say. */
bool cushim_object_with_code_at(const void *address, struct cushim_object_facts *facts);
