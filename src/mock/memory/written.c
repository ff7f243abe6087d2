#include "mock/memory/written.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "mock/base/state.h"

/* Zeroing this much takes no RAM, so noting it must take none either. */
#define HUGE_RANGE (1024 * MIB)

static struct chain all;

/* A kernel on another thread may be setting the byte's other bits. */
static void set_bit(unsigned char *bits, size_t index, bool value)
{
    atomic_uchar *byte = (atomic_uchar *)&bits[index / 8];
    unsigned char mask = (unsigned char)(1u << index % 8);
    if (value)
        atomic_fetch_or(byte, mask);
    else
        atomic_fetch_and(byte, (unsigned char)~mask);
}

static void set_bits(unsigned char *bits, size_t first, size_t count, bool value)
{
    size_t end = first + count;
    for (; first < end && first % 8; first++)
        set_bit(bits, first, value);
    while (first < end && end % 8)
        set_bit(bits, --end, value);
    memset(bits + first / 8, value ? 0xff : 0, (end - first) / 8);
}

static bool bit_at(const unsigned char *bits, size_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

/* How many bits from the first have its value, up to a limit. */
static size_t length_of_run(const unsigned char *bits, size_t first, size_t limit)
{
    bool value = bit_at(bits, first);
    size_t at = first;
    while (at - first < limit && bit_at(bits, at) == value)
        at += bits[at / 8] == (value ? 0xff : 0) ? 8 - at % 8 : 1;
    return smaller(at - first, limit);
}

void cushim_mock_release_written(struct written *written)
{
    if (--written->references == 0)
        free(written);
}

void cushim_mock_mark_all_written(struct memory *memory)
{
    struct written *written = memory->written;
    if (!written)
        return;
    if (written->references > 1)
        set_bits(written->bits, 0, memory->size, true);
    chain_remove(&all, &written->among_all);
    memory->written = NULL;
    cushim_mock_release_written(written);
}

void cushim_mock_mark_every_allocation_written(void)
{
    while (all.first)
        cushim_mock_mark_all_written(CUSHIM_ITEM(all.first, struct written, among_all)->memory);
}

void cushim_mock_mark_unwritten(struct memory *memory)
{
    cushim_mock_mark_all_written(memory);
    bool is_on_the_gpu =
        memory->kind == MEMORY_DEVICE || memory->kind == MEMORY_POOLED || memory->kind == MEMORY_KERNEL_HEAP;
    if (!cushim_mock_state.strict || !is_on_the_gpu)
        return;
    struct written *written = calloc(1, sizeof *written + round_up(memory->size, 8) / 8);
    if (!written)
        return;
    written->references = 1;
    written->memory = memory;
    chain_add(&all, &written->among_all);
    memory->written = written;
}

void cushim_mock_mark_written(struct memory *memory, uintptr_t start, size_t size)
{
    if (!memory || !memory->written)
        return;
    if (size == memory->size || size >= HUGE_RANGE)
        cushim_mock_mark_all_written(memory);
    else
        set_bits(memory->written->bits, start - memory->start, size, true);
}

void cushim_mock_mark_copied(struct memory *to, uintptr_t to_start, const struct memory *from, uintptr_t from_start,
                             size_t size)
{
    if (!to || !to->written || !from || !from->written || from == to) {
        cushim_mock_mark_written(to, to_start, size);
        return;
    }
    size_t source = from_start - from->start, target = to_start - to->start;
    for (size_t done = 0, length; done < size; done += length) {
        length = length_of_run(from->written->bits, source + done, size - done);
        set_bits(to->written->bits, target + done, length, bit_at(from->written->bits, source + done));
    }
}
