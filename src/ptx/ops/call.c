/* Calls and returns. Every argument and result passes through local memory, copied from one frame to the other. */
#include <inttypes.h>

#include "ptx/decode/builder.h"
#include "ptx/machine/strand.h"
#include "ptx/ops/runtime.h"

typedef struct {
    uint32_t offset, size;
} slot;

typedef struct {
    const ptx_function *callee; /* or NULL, if operand 0 points to it */
    ptx_runtime_function *runtime;
    uint32_t result_count, count;
    slot slots[]; /* in the caller: the results, then the arguments */
} call;

static void copy_slot(unsigned char *to, uint32_t to_size, const unsigned char *from, uint32_t from_size)
{
    copy_bytes(to, from, to_size < from_size ? to_size : from_size);
}

static void enter(ptx_warp *warp, const ptx_instruction *instruction, const ptx_function *callee, ptx_lanes lanes)
{
    const call *call = instruction->detail;
    ptx_frame *caller = warp->running->frame;
    unsigned first = lowest_lane(lanes);
    if (!callee->code)
        cushim_ptx_fault(&warp->rows, instruction, first, PTX_BAD_INSTRUCTION, "calls %.*s, which cannot run: %s",
                         PTX_QUOTE(callee->node->token), callee->why_not);
    uint32_t argument_count = call->count - call->result_count;
    bool omits_last = callee->node->is_variadic && argument_count + 1 == callee->param_count;
    if ((argument_count != callee->param_count && !omits_last) || callee->result_count < call->result_count)
        cushim_ptx_fault(&warp->rows, instruction, first, PTX_BAD_INSTRUCTION, "calls %.*s as if it had another type",
                         PTX_QUOTE(callee->node->token));
    uint32_t local_address =
        caller->local_address + (uint32_t)round_up(caller->function->local_bytes + LOCAL_ALIGNMENT, LOCAL_ALIGNMENT);
    uint32_t local_used = local_address - FIRST_LOCAL_ADDRESS - (caller->depth + 1) * LOCAL_ALIGNMENT;
    if (caller->depth == MAX_CALL_DEPTH || local_used > MAX_LOCAL_BYTES)
        cushim_ptx_fault(&warp->rows, instruction, first, PTX_STACK_OVERFLOW,
                         "overflows its stack, %u calls deep, calling %.*s", caller->depth,
                         PTX_QUOTE(callee->node->token));

    ptx_frame *frame = cushim_ptx_take_frame(warp->machine, callee);
    frame->caller = caller;
    frame->call = instruction;
    frame->lanes = lanes;
    frame->depth = caller->depth + 1;
    frame->local_address = local_address;
    if (callee->alloca_bytes)
        memset(frame->alloca_used, 0, sizeof frame->alloca_used);
    for (uint32_t i = 0; i < argument_count; i++) {
        const ptx_extent *param = &callee->locals[callee->result_count + i];
        slot argument = call->slots[call->result_count + i];
        EACH_LANE_IN (lane, lanes)
            copy_slot(local_of(frame, lane) + param->offset, param->size, local_of(caller, lane) + argument.offset,
                      argument.size);
    }
    ptx_strand *strand = cushim_ptx_detach(warp, lanes);
    strand->frame = frame;
    strand->next = callee->code;
}

static void call_directly(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    enter(warp_of(rows), instruction, ((const call *)instruction->detail)->callee, lanes);
}

static void call_through_pointer(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const ptx_kernel *kernel = warp_of(rows)->machine->kernel;
    for (ptx_lanes alike; lanes; lanes &= ~alike) {
        uint64_t pointer = lane_of(rows, instruction->operands[0], lowest_lane(lanes)),
                 node = (pointer - FUNCTION_WINDOW) / FUNCTION_ALIGNMENT;
        if (pointer % FUNCTION_ALIGNMENT || node >= kernel->outline->node_count || !kernel->pointed_to[node])
            cushim_ptx_fault(rows, instruction, lowest_lane(lanes), PTX_BAD_INSTRUCTION,
                             "calls 0x%" PRIx64 ", which is no function of its module. Is it the host's, or a "
                             "virtual function of an object that the host made?",
                             pointer);
        alike = cushim_ptx_lanes_alike(rows, instruction->operands[0], lanes);
        enter(warp_of(rows), instruction, kernel->pointed_to[node], alike);
    }
}

static void call_runtime(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    const call *call = instruction->detail;
    const ptx_frame *frame = warp_of(rows)->running->frame;
    EACH_LANE_IN (lane, lanes) {
        ptx_runtime_call made = {rows, instruction, lane, lanes >> lane == 1, {0}};
        const slot *arguments = call->slots + call->result_count;
        for (uint32_t i = 0; i < call->count - call->result_count && i < MAX_RUNTIME_ARGUMENTS; i++)
            copy_slot((unsigned char *)&made.arguments[i], sizeof(uint64_t),
                      local_of(frame, lane) + arguments[i].offset, arguments[i].size);
        uint64_t result = call->runtime(&made);
        if (call->result_count)
            copy_slot(local_of(frame, lane) + call->slots->offset, call->slots->size, (unsigned char *)&result,
                      sizeof result);
    }
}

static void return_to_caller(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    (void)instruction;
    ptx_warp *warp = warp_of(rows);
    ptx_frame *frame = warp->running->frame;
    const call *call = frame->call->detail;
    for (uint32_t i = 0; i < call->result_count; i++) {
        const ptx_extent *result = &frame->function->locals[i];
        EACH_LANE_IN (lane, lanes)
            copy_slot(local_of(frame->caller, lane) + call->slots[i].offset, call->slots[i].size,
                      local_of(frame, lane) + result->offset, result->size);
    }
    ptx_strand *strand = cushim_ptx_detach(warp, lanes);
    strand->frame = frame->caller;
    strand->next = frame->call + 1;
    cushim_ptx_leave_frame(warp->machine, frame, lanes);
}

static ptx_type type_for(const ptx_statement *statement, const ptx_argument *argument)
{
    if (argument->kind != ARGUMENT_REGISTER)
        return argument->kind == ARGUMENT_SINGLE ? TYPE_B32 : TYPE_B64;
    ptx_operand operand = register_operand(statement->builder, argument->index);
    return operand & OPERAND_PREDICATE ? TYPE_PRED : operand & OPERAND_WIDE ? TYPE_B64 : TYPE_B32;
}

/* An argument is nearly always a .param variable. A register or a number gets a slot for this call. */
static slot slot_for(ptx_statement *statement, const ptx_argument *argument, bool is_result)
{
    const ptx_symbol *symbol =
        argument->kind == ARGUMENT_SYMBOL ? &statement->builder->current.symbols.items[argument->index] : NULL;
    if (symbol && symbol->kind == SYMBOL_LOCAL)
        return (slot){(uint32_t)symbol->place, (uint32_t)symbol->size};
    slot made = {cushim_ptx_reserve_local(statement->builder, sizeof(uint64_t), sizeof(uint64_t)), sizeof(uint64_t)};
    if (!is_result) {
        cushim_ptx_bind_input(statement, argument, type_for(statement, argument));
        bind_number(statement, made.offset);
        cushim_ptx_emit(statement, cushim_ptx_store_slot, made.size);
    }
    return made;
}

static void fetch_results(ptx_statement *statement, const ptx_argument *results, const call *call)
{
    for (uint32_t i = 0; i < call->result_count; i++) {
        if (results->items[i].kind != ARGUMENT_REGISTER)
            continue;
        ptx_type type = type_for(statement, &results->items[i]);
        cushim_ptx_bind_output(statement, &results->items[i], type);
        bind_number(statement, call->slots[i].offset);
        cushim_ptx_emit(statement, cushim_ptx_load_slot, (cushim_ptx_bits(type) + 7) / 8);
    }
}

static const ptx_node *named_function(ptx_statement *statement, const ptx_argument *target)
{
    const ptx_builder *builder = statement->builder;
    if (target->kind != ARGUMENT_SYMBOL)
        return NULL;
    const ptx_symbol *symbol = &builder->current.symbols.items[target->index];
    const ptx_node *nodes = builder->request->module->outline.nodes;
    cushim_ptx_require(statement, symbol->kind == SYMBOL_FUNCTION && !nodes[symbol->place].kernel);
    return &nodes[symbol->place];
}

static void decode_call(ptx_statement *statement)
{
    ptx_builder *builder = statement->builder;
    const ptx_argument *results = cushim_ptx_argument(statement, 0);
    size_t position = results->kind == ARGUMENT_LIST;
    const ptx_argument *target = cushim_ptx_argument(statement, position),
                       *arguments = cushim_ptx_argument(statement, position + 1);
    uint32_t result_count = position ? (uint32_t)results->count : 0;
    uint32_t count = result_count + (arguments->kind == ARGUMENT_LIST ? (uint32_t)arguments->count : 0);
    cushim_ptx_take(statement, ".uni");

    call *call = cushim_ptx_take_from(builder, &builder->kernel->pool, sizeof *call + count * sizeof(slot));
    call->result_count = result_count;
    call->count = count;
    for (uint32_t i = 0; i < count; i++)
        call->slots[i] = slot_for(
            statement, i < result_count ? &results->items[i] : &arguments->items[i - result_count], i < result_count);

    const ptx_node *node = named_function(statement, target);
    call->runtime = node && !node->signature ? cushim_ptx_runtime_function(&node->token) : NULL;
    if (!node) {
        builder->calls_through_pointers = true;
        cushim_ptx_bind_input(statement, target, TYPE_U64);
    } else if (!call->runtime) {
        call->callee = cushim_ptx_function_of(builder, node);
    }
    ptx_handler *handler = call->runtime ? call_runtime : node ? call_directly : call_through_pointer;
    cushim_ptx_emit_flow(statement, handler, 0, call->runtime ? FLOW_NEXT : FLOW_CONTROL)->instruction.detail = call;
    fetch_results(statement, results, call);
}

static void decode_ret(ptx_statement *statement)
{
    ptx_builder *builder = statement->builder;
    cushim_ptx_take(statement, ".uni");
    for (size_t i = 0; i < builder->current.passed.count; i++) {
        const ptx_passed_register *passed = &builder->current.passed.items[i];
        if (!passed->is_result)
            continue;
        cushim_ptx_bind(statement, register_operand(builder, passed->reg), ROLE_INPUT);
        bind_number(statement, passed->offset);
        cushim_ptx_emit(statement, cushim_ptx_store_slot, passed->size);
    }
    cushim_ptx_emit_flow(statement, is_kernel(builder) ? cushim_ptx_exit : return_to_caller, 0, FLOW_CONTROL)
        ->ends_path = true;
}

/* ---- A function's own stack ---- */

static uint32_t stack_address(const ptx_frame *frame)
{
    return frame->local_address + frame->function->alloca_offset;
}

/* The operands are the result and a size. The mode is an alignment. */
static void grow_stack(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_frame *frame = warp_of(rows)->running->frame;
    EACH_LANE_IN (lane, lanes) {
        uint64_t size = lane_of(rows, instruction->operands[1], lane),
                 offset = round_up(frame->alloca_used[lane], instruction->mode);
        if (size > ALLOCA_BYTES || offset + size > ALLOCA_BYTES)
            cushim_ptx_fault(rows, instruction, lane, PTX_STACK_OVERFLOW,
                             "overflows its stack: it asks alloca for %" PRIu64 " bytes, and a call has %d in all",
                             size, ALLOCA_BYTES);
        frame->alloca_used[lane] = (uint32_t)(offset + size);
        set_lane(rows, instruction->operands[0], lane, stack_address(frame) + offset);
    }
}

static void restore_stack(ptx_rows *rows, const ptx_instruction *instruction, ptx_lanes lanes)
{
    ptx_frame *frame = warp_of(rows)->running->frame;
    EACH_LANE_IN (lane, lanes) {
        uint32_t used = (uint32_t)lane_of(rows, instruction->operands[0], lane) - stack_address(frame);
        if (used > frame->alloca_used[lane])
            cushim_ptx_fault(rows, instruction, lane, PTX_BAD_INSTRUCTION,
                             "restores a stack pointer that it has not saved");
        frame->alloca_used[lane] = used;
    }
}

static void decode_alloca(ptx_statement *statement)
{
    ptx_type type = cushim_ptx_take_type(statement);
    bool only_saves = cushim_ptx_is_named(statement, "stacksave");
    uint64_t stated = statement->argument_count > 2 ? statement->arguments[2].value : 0; /* clang may write 0 */
    uint64_t alignment = only_saves ? 1 : stated ? stated : 8;
    cushim_ptx_require(statement, alignment <= LOCAL_ALIGNMENT && !(alignment & (alignment - 1)));
    statement->builder->current.has_alloca = true;
    cushim_ptx_bind_output(statement, cushim_ptx_argument(statement, 0), type);
    cushim_ptx_bind_input(
        statement, only_saves ? cushim_ptx_integer_argument(statement, 0) : cushim_ptx_argument(statement, 1), type);
    cushim_ptx_emit(statement, grow_stack, (uint32_t)alignment);
}

static void decode_stackrestore(ptx_statement *statement)
{
    cushim_ptx_bind_input(statement, cushim_ptx_argument(statement, 0), cushim_ptx_take_type(statement));
    cushim_ptx_emit(statement, restore_stack, 0);
}

const ptx_opcode cushim_ptx_call_opcodes[] = {
    {"call", decode_call, FOR_ANY_TYPE},
    {"ret", decode_ret, FOR_ANY_TYPE},
    {"alloca", decode_alloca, FOR_ANY_TYPE},
    {"stacksave", decode_alloca, FOR_ANY_TYPE},
    {"stackrestore", decode_stackrestore, FOR_ANY_TYPE},
    {0},
};
