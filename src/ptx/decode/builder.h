/*
 * The state that the parts of the decoder share. A failure jumps out of the decoder, so all that it allocates hangs
 * from here.
 *
 * Until a function is finished, its instructions are drafts, and an operand that is a register holds that register's
 * number where its offset will go.
 */
#pragma once

#include <setjmp.h>

#include "ptx/decode/module.h"
#include "ptx/machine/map.h"
#include "ptx/parser.h"

enum {
    MAX_MODIFIERS = 24,
    MAX_ITEMS = 1024, /* in one list, such as a call's arguments */
    MAX_OPERANDS = 256,
    OPERAND_NUMBER_SHIFT = 3
};

typedef enum {
    SYMBOL_REGISTER,
    SYMBOL_LOCAL, /**< a variable in local memory, a device function's parameter, or an argument of a call */
    SYMBOL_KERNEL_PARAM,
    SYMBOL_SHARED,
    SYMBOL_GLOBAL,
    SYMBOL_FUNCTION,
    SYMBOL_LABEL
} ptx_symbol_kind;

typedef struct {
    ptx_symbol_kind kind;
    uint64_t place; /**< an offset, an address, a node, a draft, or an index among the parameters or shared variables */
    uint64_t size;
    uint32_t elements;   /**< of a register: more than 1 for a vector or a .b128 */
    ptx_operand flags;   /**< of a register */
    bool is_argument;    /**< it has no address, and its memory is reused once its block ends */
    const char *targets; /**< of a label on .branchtargets: its list */
} ptx_symbol;

typedef struct {
    ptx_operand flags;
    bool is_temporary;
    uint8_t fate; /**< what loads.c finds out */
    /* What registers.c finds out. */
    bool crosses_blocks, is_placed, is_copy;
    uint32_t writes, block;
    size_t last_use;
    ptx_operand placed; /**< its row, or what it is a copy of */
} ptx_register;

typedef enum {
    ROLE_NUMBER, /**< not a row at all */
    ROLE_INPUT,
    ROLE_OUTPUT
} ptx_role;

typedef struct {
    ptx_operand operand;
    ptx_role role;
} ptx_use;

typedef struct {
    ptx_instruction instruction;
    size_t first_use;
    size_t target;    /**< of a branch: first a reference, and once the function is read, a draft */
    uint32_t block;   /**< set by flow.c */
    bool ends_path;   /**< unless its guard fails, nothing runs after it */
    bool is_in_table; /**< the next draft is an entry of the same jump table */
    bool is_move, is_load, is_dropped;
    uint8_t use_of_inputs;
} ptx_draft;

/** A use of a label. It is looked up when a block that declares the label ends. */
typedef struct {
    ptx_token name;
    size_t draft;
} ptx_reference;

/** A parameter or result that a function declares as a register. It is passed in local memory all the same. */
typedef struct {
    uint32_t reg, offset, size;
    bool is_result;
} ptx_passed_register;

typedef struct {
    const ptx_node *node; /**< or NULL, if a function declares it */
    ptx_token name;
    uint64_t size;
    uint32_t alignment;
    bool visible;
} ptx_shared_variable;

typedef struct ptx_builder ptx_builder;

struct ptx_statement {
    ptx_builder *builder;
    ptx_token name, modifiers[MAX_MODIFIERS];
    size_t modifier_count;
    uint32_t taken; /**< a bit for each modifier */
    ptx_operand guard;
    bool is_guard_negated, is_done;
    const ptx_argument *arguments;
    size_t argument_count;

    ptx_use uses[MAX_OPERANDS];
    size_t use_count;
    struct {
        ptx_operand narrow, wide;
        bool is_signed;
    } widenings[MAX_OPERANDS]; /**< of outputs, to follow the next instruction */
    size_t widening_count, last_emitted;

    ptx_argument kept[2 * MAX_ITEMS], levels[3][MAX_ITEMS];
    size_t kept_count;
};

/* A list that cushim_ptx_append grows. */
#define PTX_LIST(type) \
    struct {           \
        type *items;   \
        size_t count;  \
    }
#define APPEND(builder, list)                                                                     \
    ((list).items = cushim_ptx_append(builder, (list).items, (list).count, sizeof *(list).items), \
     &(list).items[(list).count++])

typedef struct {
    ptx_function *function;
    ptx_parser parser;
    ptx_pool scratch;
    PTX_LIST(ptx_symbol) symbols;
    PTX_LIST(ptx_register) registers;
    PTX_LIST(ptx_draft) drafts;
    PTX_LIST(ptx_use) uses;
    PTX_LIST(ptx_reference) references;
    PTX_LIST(size_t) unresolved; /**< references */
    PTX_LIST(ptx_extent) locals;
    PTX_LIST(ptx_passed_register) passed;
    ptx_map register_numbers;
    uint32_t carry; /**< 1 + its register, or 0 */
    uint64_t local_end, local_peak;
    bool has_alloca;
    const char *counted_to; /**< the place in the text that site.ptx_line is right for */
    ptx_site site;
} ptx_unfinished;

struct ptx_builder {
    const ptx_request *request;
    ptx_kernel *kernel;
    ptx_report *report;
    cushim_code_error error;
    jmp_buf failed;

    PTX_LIST(ptx_function *) functions;
    PTX_LIST(ptx_constant) constants;
    PTX_LIST(ptx_site) sites;
    PTX_LIST(ptx_extent) params;
    PTX_LIST(ptx_shared_variable) shared;
    ptx_map constant_rows, node_places;
    ptx_map outermost, innermost; /**< by an inlined place: the line of that call, and of the user's nearest */
    ptx_map origins;              /**< by file: 1 + its ptx_site_origin */
    bool calls_through_pointers;

    ptx_unfinished current;
    ptx_statement statement;
};

static inline ptx_operand register_operand(const ptx_builder *builder, uint32_t number)
{
    return number << OPERAND_NUMBER_SHIFT | builder->current.registers.items[number].flags;
}

static inline ptx_operand flags_of(ptx_type type)
{
    return type == TYPE_PRED ? OPERAND_PREDICATE : cushim_ptx_bits(type) > 32 ? OPERAND_WIDE : 0;
}

static inline uint32_t row_bytes(ptx_operand flags)
{
    return flags & OPERAND_PREDICATE ? OPERAND_FLAGS + 1 : flags & OPERAND_WIDE ? 8 * WARP_LANES : 4 * WARP_LANES;
}

static inline bool is_kernel(const ptx_builder *builder)
{
    return builder->current.function->index == 0;
}

/* ---- builder.c ---- */

/** Gives up on the function. The text goes on from "kernel NAME cannot run: ". */
_Noreturn void cushim_ptx_give_up(ptx_builder *builder, const char *format, ...) CUSHIM_PRINTF(2);
/** Gives up unless a call to the lexer or the parser has succeeded. */
static inline void cushim_ptx_must(ptx_builder *builder, bool succeeded)
{
    if (!succeeded)
        cushim_ptx_give_up(builder, "%s", builder->error.text);
}

void *cushim_ptx_append(ptx_builder *builder, void *items, size_t count, size_t item_size);
void *cushim_ptx_take_from(ptx_builder *builder, ptx_pool *pool, size_t size);
/** A copy that lasts as long as the kernel. */
void *cushim_ptx_keep(ptx_builder *builder, const void *bytes, size_t size);
uint64_t *cushim_ptx_look_up(ptx_builder *builder, ptx_map *map, uint64_t key, uint32_t more_key);

uint32_t cushim_ptx_new_register(ptx_builder *builder, ptx_operand flags, bool is_temporary);
ptx_operand cushim_ptx_constant(ptx_builder *builder, ptx_constant_kind kind, ptx_operand flags, uint32_t index,
                                uint64_t value);
/** The function of a node, which will be decoded in its turn. */
ptx_function *cushim_ptx_function_of(ptx_builder *builder, const ptx_node *node);

/* ---- symbols.c ---- */

/** Reads a declaration up to its semicolon. */
void cushim_ptx_declare_variables(ptx_builder *builder);
void cushim_ptx_declare_params(ptx_builder *builder, bool are_results);
ptx_symbol *cushim_ptx_declare_label(ptx_builder *builder, const ptx_token *name);
/** Makes a register, a special register, a symbol or a label of a name and what follows its dot. */
ptx_argument cushim_ptx_resolve(ptx_statement *statement, const ptx_token *name, const ptx_token *selector);
uint32_t cushim_ptx_refer_to_label(ptx_builder *builder, const ptx_token *name);
/** Room in local memory until the current block ends. Gives its offset. */
uint32_t cushim_ptx_reserve_local(ptx_builder *builder, uint64_t size, uint32_t alignment);

/* ---- arguments.c ---- */

/** Reads a statement's arguments, and its semicolon. */
void cushim_ptx_read_arguments(ptx_statement *statement);

/* ---- statement.c ---- */

const ptx_argument *cushim_ptx_keep_arguments(ptx_statement *statement, const ptx_argument *arguments, size_t count);

/* ---- bind.c ---- */

void cushim_ptx_bind(ptx_statement *statement, ptx_operand operand, ptx_role role);
static inline void bind_number(ptx_statement *statement, uint32_t number)
{
    cushim_ptx_bind(statement, number, ROLE_NUMBER);
}

/** The row that an input would be bound to. */
ptx_operand cushim_ptx_input(ptx_statement *statement, const ptx_argument *argument, ptx_type type);
/** The draft lasts until the next is emitted. */
ptx_draft *cushim_ptx_emit_flow(ptx_statement *statement, ptx_handler *handler, uint32_t mode, ptx_flow flow);
void cushim_ptx_emit_move(ptx_statement *statement, const ptx_argument *to, ptx_operand from, ptx_type type);

/* ---- function.c ---- */

void cushim_ptx_decode_function(ptx_builder *builder, ptx_function *function);
void cushim_ptx_free_unfinished(ptx_unfinished *unfinished);

/* ---- flow.c ---- */

/** Puts the drafts in the order that makes lanes reconverge, and numbers their blocks. */
void cushim_ptx_order_drafts(ptx_builder *builder);

/* ---- location.c ---- */

/** Reads what follows .loc into the current site. */
void cushim_ptx_read_location(ptx_builder *builder);

/* ---- loads.c ---- */

uint8_t cushim_ptx_use_of_inputs(const ptx_statement *statement);
/** Tells each load what becomes of its values. */
void cushim_ptx_follow_loads(ptx_builder *builder);

/* ---- registers.c ---- */

/** Gives each register its row, and turns the drafts into the function's code. */
void cushim_ptx_finish_function(ptx_builder *builder);
