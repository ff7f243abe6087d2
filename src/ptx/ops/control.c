/* Branches, barriers, and the other instructions that move or stop a thread without calling anything. */
#include "ptx/decode/builder.h"
#include "ptx/machine/strand.h"

enum {
    CYCLES_A_SLEPT_NANOSECOND = 2
};

static void decode_bra(ptx_statement *statement)
{
    const ptx_argument *label = cushim_ptx_argument(statement, 0);
    cushim_ptx_take(statement, ".uni");
    cushim_ptx_require(statement, label->kind == ARGUMENT_LABEL);
    cushim_ptx_emit_flow(statement, NULL, 0, FLOW_BRANCH)->target = label->index;
}

/* The table follows, as plain branches. The mode is its length. */
static void jump(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_warp *warp = warp_of(rows);
    for (ptx_lanes alike; lanes; lanes &= ~alike) {
        uint32_t index = (uint32_t)lane_of(rows, instruction->operands[0], lowest_lane(lanes));
        if (index >= instruction->mode)
            cushim_ptx_fault(rows, instruction, lowest_lane(lanes), PTX_BAD_INSTRUCTION,
                             "jumps to entry %u of a table of %u", index, instruction->mode);
        alike = cushim_ptx_lanes_alike(rows, instruction->operands[0], lanes);
        cushim_ptx_detach(warp, alike)->next = instruction + 1 + index;
    }
}

static void decode_brx(ptx_statement *statement)
{
    ptx_builder *builder = statement->builder;
    ptx_unfinished *current = &builder->current;
    const ptx_argument *table = cushim_ptx_argument(statement, 1);
    const char *list = table->kind == ARGUMENT_SYMBOL ? current->symbols.items[table->index].targets : NULL;
    cushim_ptx_take(statement, ".uni");
    cushim_ptx_require(statement, cushim_ptx_take(statement, ".idx") && list);
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 0), TYPE_U32);

    /* Lanes whose guard fails must not fall into the table, so they branch around it. */
    size_t around = SIZE_MAX;
    if (statement->guard != ALWAYS) {
        size_t uses = statement->use_count;
        statement->use_count = 0;
        statement->is_guard_negated = !statement->is_guard_negated;
        around = cushim_ptx_refer_to_label(builder, &statement->name);
        cushim_ptx_emit_flow(statement, NULL, 0, FLOW_BRANCH)->target = around;
        statement->use_count = uses;
        statement->guard = ALWAYS;
        statement->is_guard_negated = false;
    }
    cushim_ptx_emit_flow(statement, jump, 0, FLOW_CONTROL);
    size_t jumper = statement->last_emitted;
    const char *start = current->parser.lexer.start;
    ptx_lexer lexer = cushim_ptx_lexer(start, builder->request->module->size, (size_t)(list - start), &builder->error);
    do {
        ptx_token label;
        cushim_ptx_must(builder, ptx_take(&lexer, PTX_NAME, "a label", &label));
        current->drafts.items[statement->last_emitted].is_in_table = true;
        size_t reference = cushim_ptx_refer_to_label(builder, &label);
        cushim_ptx_emit_flow(statement, NULL, 0, FLOW_BRANCH)->target = reference;
        current->drafts.items[jumper].instruction.mode++;
    } while (ptx_accept(&lexer, ","));
    if (around != SIZE_MAX)
        current->references.items[around].draft = current->drafts.count;
}

static void decode_exit(ptx_statement *statement)
{
    cushim_ptx_emit_flow(statement, cushim_ptx_exit, 0, FLOW_CONTROL)->ends_path = true;
}

static void trap(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    cushim_ptx_fault(rows, instruction, lowest_lane(lanes), PTX_TRAP, "ran into a trap");
}

static void decode_trap(ptx_statement *statement)
{
    cushim_ptx_emit_flow(statement, trap, 0, FLOW_NEXT)->ends_path = true;
}

/* A loop that sleeps is waiting for something, so others get a turn. */
static void sleep_for(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_warp *warp = warp_of(rows);
    warp->machine->clock += CYCLES_A_SLEPT_NANOSECOND * lane_of(rows, instruction->operands[0], lowest_lane(lanes));
    warp->polled |= 1;
}

static void decode_nanosleep(ptx_statement *statement)
{
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 0), cushim_ptx_take_type(statement));
    cushim_ptx_emit(statement, sleep_for, 0);
}

static void decode_block_barrier(ptx_statement *statement)
{
    unsigned named = cushim_ptx_take_one_of(statement, ".sync .arrive .red ");
    unsigned reduction = named == 3 ? cushim_ptx_take_one_of(statement, ".popc .and .or ") : 0;
    cushim_ptx_require(statement, named && (named < 3 || reduction));
    size_t first = reduction != 0;
    bool has_count = statement->argument_count > 1 + 2 * first;
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, first), TYPE_U32);
    cushim_ptx_bind_input(
        statement, has_count ? cushim_ptx_argument(statement, first + 1) : cushim_ptx_integer_argument(statement, 0),
        TYPE_U32);
    if (reduction) {
        cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), cushim_ptx_take_type(statement));
        cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 2 + has_count), TYPE_PRED);
    }
    cushim_ptx_emit_flow(statement, cushim_ptx_barrier, reduction ? BARRIER_COUNT + reduction - 1 : named - 1,
                         FLOW_CONTROL);
}

static void decode_barrier(ptx_statement *statement)
{
    cushim_ptx_take(statement, ".aligned");
    cushim_ptx_take(statement, ".cta");
    if (cushim_ptx_take(statement, ".warp") && cushim_ptx_take(statement, ".sync")) {
        cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 0), TYPE_B32);
        cushim_ptx_emit_flow(statement, cushim_ptx_meet, 0, FLOW_CONTROL);
    } else if (cushim_ptx_take(statement, ".cluster")) {
        unsigned step = cushim_ptx_take_one_of(statement, ".arrive .wait ");
        cushim_ptx_require(statement, step);
        cushim_ptx_take_one_of(statement, ".release .acquire .relaxed ");
        cushim_ptx_emit_flow(statement, step == 1 ? cushim_ptx_cluster_arrive : cushim_ptx_cluster_wait, 0,
                             FLOW_CONTROL);
    } else {
        decode_block_barrier(statement);
    }
}

const ptx_opcode cushim_ptx_control_opcodes[] = {
    {"bra", decode_bra, FOR_ANY_TYPE},
    {"brx", decode_brx, FOR_ANY_TYPE},
    {"exit", decode_exit, FOR_ANY_TYPE},
    {"trap", decode_trap, FOR_ANY_TYPE},
    {"brkpt", decode_trap, FOR_ANY_TYPE},
    {"nanosleep", decode_nanosleep, FOR_ANY_TYPE},
    {"bar", decode_barrier, FOR_ANY_TYPE},
    {"barrier", decode_barrier, FOR_ANY_TYPE},
    /* A launch starts only when the one before has ended, so there is nothing to wait for. */
    {"griddepcontrol", cushim_ptx_skip, FOR_ANY_TYPE},
    {"setmaxnreg", cushim_ptx_skip, FOR_ANY_TYPE},
    {"pmevent", cushim_ptx_skip, FOR_ANY_TYPE},
    {0},
};
