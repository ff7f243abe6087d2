/* Pages of this process's address space, for the mock. A call that gives an address gives 0 when it fails. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cushim_page_access {
    CUSHIM_PAGES_NO_ACCESS,
    CUSHIM_PAGES_READ,
    CUSHIM_PAGES_READ_WRITE
};

size_t cushim_page_size(void);

/* Zeroed private pages that take no RAM until they are touched. They start at @p hint if that is free and aligned. */
uintptr_t cushim_pages_map(size_t size, size_t alignment, enum cushim_page_access access, uintptr_t hint);

/* Maps any range of a file of os/shared_file.h, to read and write. */
uintptr_t cushim_pages_map_file(int file, size_t offset, size_t size);

/* Puts the start of such a file in place of pages from cushim_pages_map. */
bool cushim_pages_replace_with_file(uintptr_t start, size_t size, enum cushim_page_access access, int file);

/* Takes the file away again. The addresses stay reserved, with no access. */
void cushim_pages_replace_with_nothing(uintptr_t start, size_t size);

bool cushim_pages_protect(uintptr_t start, size_t size, enum cushim_page_access access);

/* Unmaps every page that the range touches. */
void cushim_pages_unmap(uintptr_t start, size_t size);
