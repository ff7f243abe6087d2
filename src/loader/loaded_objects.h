/* Questions about the ELF objects that are already in this process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CUSHIM_DRIVER_NAME "libcuda.so.1"

/* The strings last as long as the object stays loaded, and all but path may be NULL. */
struct cushim_object_facts {
    const char *path, *run_path, *interpreter;
    bool is_program, is_driver, is_own;
};

void cushim_own_object(struct cushim_object_facts *facts);
void cushim_program_object(struct cushim_object_facts *facts);

/* False for an address that is not in executable code: a variable, say. */
bool cushim_object_with_code_at(const void *address, struct cushim_object_facts *facts);

/* The nth object (from 0) that calls itself libcuda.so.1, whatever its file is named. */
bool cushim_loaded_driver_path(unsigned index, char *path, size_t size);
bool cushim_any_driver_is_loaded(void);

/* Changes whenever anything is loaded. */
unsigned cushim_objects_ever_loaded(void);

bool cushim_program_is_static(void);
