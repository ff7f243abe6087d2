#include "ptx/machine/report.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_CALLERS_SHOWN = 6,
    MAX_PATH_SHOWN = 200
};

static void say_list(ptx_machine *machine, const char *format, va_list arguments)
{
    char *text = machine->report->text;
    size_t size = sizeof machine->report->text;
    if (has_held_report(machine))
        return;
    if (!text[0])
        snprintf(text, size, "kernel %.400s: ", machine->kernel->name);
    vsnprintf(text + strlen(text), size - strlen(text), format, arguments);
}

void cushim_ptx_say(ptx_machine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(machine, format, arguments);
    va_end(arguments);
}

void cushim_ptx_say_thread(ptx_machine *machine, uint32_t block_serial, unsigned thread)
{
    uint32_t cluster = block_serial / machine->cluster_size, rank = block_serial % machine->cluster_size;
    uint32_t ctaid[3], tid[3];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t extent = machine->cluster_shape[axis];
        ctaid[axis] = cluster % machine->clusters[axis] * extent + rank % extent;
        cluster /= machine->clusters[axis];
        rank /= extent;
        tid[axis] = thread % machine->launch->block[axis];
        thread /= machine->launch->block[axis];
    }
    cushim_ptx_say(machine, "block (%u,%u,%u) thread (%u,%u,%u) ", ctaid[0], ctaid[1], ctaid[2], tid[0], tid[1],
                   tid[2]);
}

/* nvcc escapes a backslash, and writes each byte beyond ASCII as three octal digits. */
static char take_path_byte(const char **at, const char *end)
{
    const char *next = *at + 1;
    bool is_escape = **at == '\\' && next < end;
    if (is_escape && end - next >= 3 && (*next == '2' || *next == '3') && (next[1] & ~7) == '0' &&
        (next[2] & ~7) == '0') {
        *at += 4;
        return (char)((*next - '0') << 6 | (next[1] - '0') << 3 | (next[2] - '0'));
    }
    *at += is_escape && *next == '\\' ? 2 : 1;
    return (*at)[-1];
}

/* Of a long path, this gives the end. */
static void show_path(const ptx_token *name, char path[MAX_PATH_SHOWN + 1])
{
    const char *end = name->text + name->length, *at = name->text;
    size_t length = 0;
    for (; at < end; length++)
        take_path_byte(&at, end);
    for (at = name->text; length > MAX_PATH_SHOWN; length--)
        take_path_byte(&at, end);
    while (at < end)
        *path++ = take_path_byte(&at, end);
    *path = '\0';
}

static bool name_line(const ptx_outline *outline, ptx_line line, const char *before, char *text, size_t size)
{
    for (size_t i = 0; line.line && i < outline->file_count; i++) {
        if (outline->files[i].number != line.file)
            continue;
        char path[MAX_PATH_SHOWN + 1];
        show_path(&outline->files[i].name, path);
        return snprintf(text, size, "%s%s:%u", before, path, line.line) > 0;
    }
    return false;
}

void cushim_ptx_name_site(const ptx_outline *outline, const ptx_site *site, char *text, size_t size)
{
    if (name_line(outline, site->source, "", text, size))
        name_line(outline, site->inlined_at, ", inlined at ", text + strlen(text), size - strlen(text));
    else if (!name_line(outline, site->inlined_at, "", text, size))
        snprintf(text, size, "line %u of the PTX", site->ptx_line);
}

static void say_line(ptx_machine *machine, bool is_first, uint32_t site)
{
    const char *before = !is_first ? "called from" : machine->kernel->sites[site].origin == SITE_NEAR ? "near" : "at";
    char text[2 * MAX_PATH_SHOWN + 64];
    cushim_ptx_name_site(machine->kernel->outline, &machine->kernel->sites[site], text, sizeof text);
    cushim_ptx_say(machine, "\n    %s %s", before, text);
}

void cushim_ptx_say_site(ptx_machine *machine, uint32_t site, const ptx_frame *frame)
{
    say_line(machine, true, users_site(machine, site, &frame));
    for (; frame && frame->call; frame = frame->caller) {
        if (frame->depth <= MAX_CALLERS_SHOWN)
            say_line(machine, false, frame->call->site);
    }
}

void cushim_ptx_stop(ptx_machine *machine, ptx_verdict verdict)
{
    if (!has_held_report(machine))
        machine->report->verdict = verdict;
    longjmp(machine->end, 1);
}

void cushim_ptx_fault(ptx_rows *rows, const ptx_instruction *instruction, unsigned lane, ptx_verdict verdict,
                      const char *format, ...)
{
    ptx_warp *warp = warp_of(rows);
    va_list arguments;
    cushim_ptx_say_thread(warp->machine, warp->block->serial, thread_of(warp, lane));
    va_start(arguments, format);
    say_list(warp->machine, format, arguments);
    va_end(arguments);
    cushim_ptx_say_site(warp->machine, instruction->site, warp->running->frame);
    cushim_ptx_stop(warp->machine, verdict);
}

void cushim_ptx_stop_for_memory(ptx_machine *machine)
{
    cushim_ptx_say(machine, "this machine has too little memory to run it");
    cushim_ptx_stop(machine, PTX_NO_MEMORY);
}

void *cushim_ptx_allocate(ptx_machine *machine, size_t size)
{
    void *bytes = cushim_ptx_pool_take(&machine->pool, size);
    if (!bytes)
        cushim_ptx_stop_for_memory(machine);
    return bytes;
}

const ptx_host *cushim_ptx_host(const ptx_rows *rows)
{
    return ((const ptx_warp *)rows)->machine->host;
}
