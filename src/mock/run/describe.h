/* Saying, in a report, where an address is. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The text can follow the word "at". This takes time in proportion to all allocations. */
void cushim_mock_describe_address(uintptr_t address, char *text, size_t size);
/* The same, for an address that a graph was given before its memory was freed, whatever is there now. */
void cushim_mock_describe_stale_address(uintptr_t address, char *text, size_t size);
