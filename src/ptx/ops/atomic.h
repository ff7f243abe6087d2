/* Atomic updates, for the instructions that make them on the way to something else. */
#pragma once

#include "ptx/decode/statement.h"

typedef struct {
    uint8_t operation; /**< 0 if the statement names none */
    uint8_t type;
} ptx_update;

/** Takes an operation, such as .add, and its type. */
ptx_update cushim_ptx_take_update(ptx_statement *statement);
/** Applies it to one element of up to 8 bytes, and gives the old value. */
uint64_t cushim_ptx_apply_update(ptx_rows *rows, ptx_update update, unsigned char *bytes, bool is_shared, uint64_t b,
                                 uint64_t c);

/** The rest of st.async or red.async. */
void cushim_ptx_decode_remote_update(ptx_statement *statement);
