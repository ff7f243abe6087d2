/* A cubin's DWARF line tables, which map machine code to lines of the source or of the PTX. */
#pragma once

#include "image/cubin.h"

typedef struct {
    const char *folder, *name; /**< inside the cubin; the folder may be NULL */
} line_file;

/** Holds from its address up to that of the next row. */
typedef struct {
    uint32_t function; /**< the index of its symbol */
    uint32_t line;
    uint64_t address;
    size_t file;       /**< 1 + an index into the files, or 0 */
    size_t inlined_at; /**< 1 + the index of an earlier row, or 0 */
} line_row;

typedef struct {
    line_file *files;
    line_row *rows;
    size_t file_count, row_count;
} line_table;

/** Reads the named section as far as it is sound. It fails only for lack of memory. Free the table either way. */
bool cushim_line_table_read(const cubin_file *cubin, const char *section, line_table *table, cushim_code_error *error);
void cushim_line_table_free(line_table *table);
