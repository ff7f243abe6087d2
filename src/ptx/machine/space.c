#include "ptx/machine/space.h"

#include <inttypes.h>

#include "image/ptx.h"
#include "ptx/machine/report.h"

/* The space that an address is really in. In any but global memory, only its low 32 bits count. */
static ptx_space true_space(const ptx_warp *warp, ptx_space space, uint64_t address)
{
    if (space == SPACE_PARAM && !warp->running->frame->call)
        return SPACE_PARAM;
    if (space == SPACE_PARAM && !window_of(address))
        return SPACE_LOCAL;
    if (space != SPACE_GENERIC && space != SPACE_PARAM)
        return space == SPACE_CONST ? SPACE_GLOBAL : space;
    uint64_t window = window_of(address);
    return window == SHARED_WINDOW  ? SPACE_SHARED
           : window == LOCAL_WINDOW ? SPACE_LOCAL
           : window == PARAM_WINDOW ? SPACE_PARAM
                                    : SPACE_GLOBAL;
}

static const ptx_span *global_span(ptx_machine *machine, uint32_t site, uint64_t address)
{
    ptx_span *hint = &machine->hints[site % SPAN_HINTS];
    for (const ptx_span *other = machine->hints; other < machine->hints + SPAN_HINTS; other++) {
        if (address - other->address < other->size)
            return other == hint ? hint : memcpy(hint, other, sizeof *hint);
    }
    ptx_region region = {(uintptr_t)machine->workspace, WORKSPACE_BYTES, .writable = true};
    bool is_workspace = machine->workspace && address - region.start < region.size;
    if (!is_workspace && !machine->host->find(machine->host->data, address, &region))
        return NULL;
    *hint = (ptx_span){.address = region.start,
                       .size = region.size,
                       .bytes = (unsigned char *)(uintptr_t)region.start,
                       .written = region.written,
                       .space = SPACE_GLOBAL,
                       .writable = region.writable};
    return hint;
}

static ptx_block *block_holding(const ptx_warp *warp, uint32_t address)
{
    uint32_t rank = address >> SHARED_RANK_SHIFT;
    if (rank == 0)
        return warp->block;
    return rank <= warp->machine->cluster_size ? &warp->block->cluster->blocks[rank - 1] : NULL;
}

static const ptx_span *shared_span(const ptx_warp *warp, uint32_t address)
{
    const ptx_block *block = block_holding(warp, address);
    bool exists = block && block->live_warps && shared_tag(address) < warp->machine->tag_count;
    return exists ? &block->spans[shared_tag(address)] : NULL;
}

static const ptx_frame *frame_holding(const ptx_warp *warp, uint32_t address)
{
    const ptx_frame *frame = warp->running->frame;
    while (frame->call && address < frame->local_address)
        frame = frame->caller;
    return frame;
}

/* The last variable that starts at or before an offset, or else the first. NULL if there is none. */
static const ptx_extent *local_near(const ptx_function *function, int64_t offset)
{
    size_t low = 0, high = function->local_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(function->locals[middle].offset <= offset ? &low : &high) = middle;
    }
    return function->local_count ? &function->locals[low] : NULL;
}

static const ptx_span *local_span(ptx_warp *warp, unsigned lane, uint32_t address)
{
    const ptx_frame *frame = frame_holding(warp, address);
    const ptx_function *function = frame->function;
    uint32_t offset = address - frame->local_address;
    const ptx_extent *variable = local_near(function, offset);
    ptx_extent made = {.offset = function->alloca_offset, .size = frame->alloca_used[lane]};
    if (offset - made.offset < function->alloca_bytes)
        variable = &made;
    if (!variable)
        return NULL;
    warp->machine->scratch = (ptx_span){.address = frame->local_address + variable->offset,
                                        .size = variable->size,
                                        .bytes = frame->local + variable->offset,
                                        .lane_stride = function->local_bytes,
                                        .space = SPACE_LOCAL,
                                        .is_one_lanes = variable == &made,
                                        .writable = true};
    return &warp->machine->scratch;
}

static const ptx_span *param_span(ptx_machine *machine, uint32_t address)
{
    uint32_t index = (address >> PARAM_TAG_SHIFT) - 1;
    if (index >= machine->kernel->param_count)
        return NULL;
    const ptx_extent *param = &machine->kernel->params[index];
    machine->scratch = (ptx_span){.address = ((index + 1) << PARAM_TAG_SHIFT) + param->offset,
                                  .size = param->size,
                                  .bytes = machine->constants + machine->kernel->constant_bytes + param->offset,
                                  .space = SPACE_PARAM};
    return &machine->scratch;
}

const ptx_span *cushim_ptx_search_span(ptx_warp *warp, const ptx_instruction *instruction, unsigned lane,
                                       ptx_space space, uint64_t address, uint64_t *offset)
{
    const ptx_span *span;
    switch (true_space(warp, space, address)) {
    case SPACE_SHARED:
        span = shared_span(warp, (uint32_t)address);
        address &= (1u << SHARED_RANK_SHIFT) - 1;
        break;
    case SPACE_LOCAL:
        span = local_span(warp, lane, (uint32_t)address);
        address = (uint32_t)address;
        break;
    case SPACE_PARAM:
        span = param_span(warp->machine, (uint32_t)address);
        address = (uint32_t)address;
        break;
    default:
        span = global_span(warp->machine, instruction->site, address);
    }
    *offset = span ? address - span->address : 0;
    return span && *offset < span->size ? span : NULL;
}

static void say_offset(ptx_machine *machine, int64_t offset, uint64_t size, const char *what, ptx_token name)
{
    cushim_ptx_say(machine, "offset %" PRId64 " of the %" PRIu64 " bytes of %s%.*s", offset, size, what,
                   (int)(name.length < 200 ? name.length : 200), name.length ? name.text : "");
}

/* A variable that a function declares is mangled as _ZZ, the function, E, its name's length, its name, and a number. */
static ptx_token plain_name(ptx_token name)
{
    for (size_t end = name.length > 3 && memcmp(name.text, "_ZZ", 3) == 0 ? name.length : 0; end > 3; end--) {
        size_t start = end, length = 0;
        for (; name.text[end - 1] == 'E' && start < name.length && ptx_is_digit(name.text[start]); start++)
            length = length * 10 + (size_t)(name.text[start] - '0');
        size_t left = name.length - start;
        if (length && (length == left || (length < left && name.text[start + length] == '_')))
            return (ptx_token){.text = name.text + start, .length = length};
    }
    return name;
}

static void say_shared(ptx_warp *warp, uint32_t address)
{
    static const char *const kinds[] = {"shared memory", "dynamic shared memory", "reserved shared memory"};
    ptx_machine *machine = warp->machine;
    const ptx_block *block = block_holding(warp, address);
    /* An address far past one variable's end is more likely just before the next one's start. */
    uint32_t tag = shared_tag(address + 4096);
    if (!block || tag >= machine->tag_count) {
        cushim_ptx_say(machine, "shared address 0x%" PRIx32 ", which is far outside every shared variable", address);
        return;
    }
    const ptx_span *span = &block->spans[tag];
    say_offset(machine, (int64_t)(address & ((1u << SHARED_RANK_SHIFT) - 1)) - (int64_t)span->address, span->size,
               tag < TAG_FIRST_VARIABLE ? kinds[tag] : "shared variable ",
               plain_name(machine->kernel->shared[tag].name));
    if (block != warp->block)
        cushim_ptx_say(machine, " in block %u of the cluster%s", block->rank,
                       block->live_warps ? "" : ", which has ended");
}

static void say_local(const ptx_warp *warp, uint32_t address)
{
    const ptx_frame *frame = frame_holding(warp, address + LOCAL_ALIGNMENT / 2);
    const ptx_function *function = frame->function;
    int64_t offset = (int64_t)address - frame->local_address;
    const ptx_extent *variable = local_near(function, offset + 8);
    if (function->alloca_bytes && offset + 8 >= function->alloca_offset)
        cushim_ptx_say(warp->machine, "offset %" PRId64 " of what alloca has given", offset - function->alloca_offset);
    else if (variable && variable->name.length > 13 && memcmp(variable->name.text, "__local_depot", 13) == 0)
        say_offset(warp->machine, offset - variable->offset, variable->size, "a function's local variables",
                   (ptx_token){0});
    else if (variable)
        say_offset(warp->machine, offset - variable->offset, variable->size, "local variable ", variable->name);
    else
        cushim_ptx_say(warp->machine, "local address 0x%" PRIx32 ", which no running function has", address);
}

static void say_param(ptx_machine *machine, uint32_t address)
{
    uint32_t tag = (address + 4096) >> PARAM_TAG_SHIFT;
    if (tag - 1 >= machine->kernel->param_count) {
        cushim_ptx_say(machine, "an address far outside every parameter");
        return;
    }
    const ptx_extent *param = &machine->kernel->params[tag - 1];
    say_offset(machine, (int64_t)address - (tag << PARAM_TAG_SHIFT) - param->offset, param->size, "parameter ",
               param->name);
}

void cushim_ptx_say_place(ptx_warp *warp, ptx_space space, uint64_t address)
{
    ptx_machine *machine = warp->machine;
    char text[400] = "";
    switch (true_space(warp, space, address)) {
    case SPACE_SHARED:
        say_shared(warp, (uint32_t)address);
        break;
    case SPACE_LOCAL:
        say_local(warp, (uint32_t)address);
        break;
    case SPACE_PARAM:
        say_param(machine, (uint32_t)address);
        break;
    default:
        if (true_space(warp, SPACE_GENERIC, address) != SPACE_GLOBAL) {
            cushim_ptx_say(machine, "a shared or local address, as if it were a global one");
            break;
        }
        machine->host->describe(machine->host->data, address, text, sizeof text);
        cushim_ptx_say(machine, "%s", text);
    }
}
