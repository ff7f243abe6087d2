#include "ptx/ops/runtime.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "ptx/machine/checks.h"
#include "ptx/machine/report.h"

enum {
    TEXT_BYTES = 1 << 16, /* longer output is handed over in pieces */
    MAX_WIDTH = 4096,
    MAX_PRINTED_ARGUMENTS = 32 /* as on a GPU */
};

typedef struct {
    const ptx_runtime_call *call;
    bool is_error;
    size_t length;
    uint64_t format, next_argument;
    unsigned argument_count;
} printer;

static ptx_machine *machine_of(const ptx_runtime_call *call)
{
    return warp_of(call->rows)->machine;
}

static uint64_t read_at(const ptx_runtime_call *call, uint64_t address, uint32_t size)
{
    uint64_t value = 0;
    memcpy(&value,
           cushim_ptx_reach(call->rows, call->instruction, call->lane, SPACE_GENERIC, address, size, ACCESS_READ),
           size);
    return value;
}

static char character_at(const ptx_runtime_call *call, uint64_t address)
{
    return (char)read_at(call, address, 1);
}

static void flush(printer *printer)
{
    const ptx_machine *machine = machine_of(printer->call);
    if (printer->length)
        machine->host->print(machine->host->data, printer->is_error, machine->text, printer->length);
    printer->length = 0;
}

CUSHIM_PRINTF(2) static void put(printer *printer, const char *format, ...)
{
    ptx_machine *machine = machine_of(printer->call);
    if (!machine->text)
        machine->text = cushim_ptx_allocate(machine, TEXT_BYTES);
    if (printer->length > TEXT_BYTES - 2 * MAX_WIDTH)
        flush(printer);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(machine->text + printer->length, 2 * MAX_WIDTH, format, arguments);
    va_end(arguments);
    printer->length += length < 0 ? 0 : length < 2 * MAX_WIDTH ? (size_t)length : 2 * MAX_WIDTH - 1;
}

static uint64_t take_argument(printer *printer, uint32_t size)
{
    uint64_t address = round_up(printer->next_argument, size);
    printer->next_argument = address + size;
    printer->argument_count++;
    return read_at(printer->call, address, size);
}

static char peek(const printer *printer)
{
    return character_at(printer->call, printer->format);
}

static int take_number(printer *printer)
{
    int64_t number = 0;
    if (peek(printer) == '*') {
        printer->format++;
        number = (int32_t)take_argument(printer, 4);
    }
    for (; ptx_is_digit(peek(printer)); printer->format++)
        number = number < MAX_WIDTH && number >= 0 ? number * 10 + (peek(printer) - '0') : number;
    return (int)(number > MAX_WIDTH ? MAX_WIDTH : number < -MAX_WIDTH ? -MAX_WIDTH : number);
}

static void put_string(printer *printer, uint64_t address, int width, int precision)
{
    if (!address) {
        put(printer, "%*s", width, "(null)");
        return;
    }
    int64_t length = 0;
    while ((precision < 0 || length < precision) && character_at(printer->call, address + (uint64_t)length))
        length++;
    put(printer, "%*s", width > length ? (int)(width - length) : 0, "");
    for (int64_t i = 0; i < length; i++)
        put(printer, "%c", character_at(printer->call, address + (uint64_t)i));
    put(printer, "%*s", -width > length ? (int)(-width - length) : 0, "");
}

/*
 * The host's printf gets a conversion that is rebuilt from known parts, never the kernel's own text. One that a GPU
 * does not know, such as %zu or %.*f, is printed as it stands.
 */
static void put_conversion(printer *printer)
{
    uint64_t start = printer->format++;
    char form[16] = "%";
    for (char flag; (flag = peek(printer)) != '\0' && strchr("-+ #0", flag); printer->format++) {
        if (!strchr(form, flag))
            form[strlen(form)] = flag;
    }
    int width = take_number(printer), precision = -1;
    width = strchr(form, '-') && width > 0 ? -width : width;
    if (peek(printer) == '.') {
        printer->format++;
        precision = peek(printer) == '*' ? -1 : take_number(printer);
    }
    unsigned bits = 32;
    for (; peek(printer) && strchr("hl", peek(printer)); printer->format++)
        bits = peek(printer) != 'h' ? 64 : bits > 16 ? 16 : 8;
    char kind = peek(printer);
    printer->format += kind != '\0';

    if (kind == '%') {
        put(printer, "%%");
    } else if (!kind || !strchr("diuoxXeEfFgGaAcsp", kind) || printer->argument_count >= MAX_PRINTED_ARGUMENTS) {
        for (; start < printer->format; start++)
            put(printer, "%c", character_at(printer->call, start));
    } else if (kind == 's') {
        put_string(printer, take_argument(printer, 8), width, precision);
    } else if (kind == 'c') {
        put(printer, "%*c", width, (char)take_argument(printer, 4));
    } else if (kind == 'p') {
        put(printer, "%*p", width, (void *)(uintptr_t)take_argument(printer, 8));
    } else if (strchr("diuoxX", kind)) {
        uint64_t top = UINT64_C(1) << (bits - 1), sign = kind == 'd' || kind == 'i' ? top : 0;
        uint64_t value = ((take_argument(printer, bits == 64 ? 8 : 4) & (top | (top - 1))) ^ sign) - sign;
        snprintf(form + strlen(form), sizeof form - strlen(form), "*.*ll%c", kind);
        put(printer, form, width, precision, (unsigned long long)value);
    } else {
        double value;
        memcpy(&value, &(uint64_t){take_argument(printer, 8)}, sizeof value);
        snprintf(form + strlen(form), sizeof form - strlen(form), "*.*%c", kind);
        put(printer, form, width, precision, value);
    }
}

/* A kernel's printf gives the number of its arguments. */
static uint64_t print(const ptx_runtime_call *call)
{
    printer printer = {call, .format = call->arguments[0], .next_argument = call->arguments[1]};
    if (!printer.format)
        return UINT32_MAX;
    for (char next; (next = peek(&printer)) != '\0';) {
        if (next == '%') {
            put_conversion(&printer);
        } else {
            put(&printer, "%c", next);
            printer.format++;
        }
    }
    flush(&printer);
    return printer.argument_count;
}

static uint64_t fail_assertion(const ptx_runtime_call *call)
{
    const ptx_warp *warp = warp_of(call->rows);
    const uint32_t *ctaid = warp->block->ctaid;
    printer printer = {call, .is_error = true};
    put_string(&printer, call->arguments[1], 0, MAX_WIDTH);
    put(&printer, ":%u: ", (unsigned)call->arguments[2]);
    int place_length = (int)printer.length - 2;
    put_string(&printer, call->arguments[3], 0, MAX_WIDTH);
    put(&printer, ": block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `", ctaid[0], ctaid[1], ctaid[2],
        warp->tid[0][call->lane], warp->tid[1][call->lane], warp->tid[2][call->lane]);
    size_t start = printer.length;
    put_string(&printer, call->arguments[0], 0, MAX_WIDTH);
    int length = (int)(printer.length - start);
    put(&printer, "` failed.\n");
    flush(&printer);
    if (call->is_last)
        cushim_ptx_fault(call->rows, call->instruction, call->lane, PTX_ASSERTION,
                         "failed the assertion `%.*s` of %.*s", length < 400 ? length : 400,
                         warp->machine->text + start, place_length, warp->machine->text);
    return 0;
}

static uint64_t allocate(const ptx_runtime_call *call)
{
    ptx_machine *machine = machine_of(call);
    uint64_t address = machine->host->allocate(machine->host->data, call->arguments[0]);
    if (address && machine->order)
        cushim_ptx_forget_accesses(machine, address, call->arguments[0]);
    return address;
}

static uint64_t release(const ptx_runtime_call *call)
{
    ptx_machine *machine = machine_of(call);
    char place[400] = "";
    if (call->arguments[0] && !machine->host->release(machine->host->data, call->arguments[0])) {
        machine->host->describe(machine->host->data, call->arguments[0], place, sizeof place);
        cushim_ptx_fault(call->rows, call->instruction, call->lane, PTX_BAD_ADDRESS,
                         "frees what malloc has not given it, at %s", place);
    }
    memset(machine->hints, 0, sizeof machine->hints);
    return 0;
}

ptx_runtime_function *cushim_ptx_runtime_function(const ptx_token *name)
{
    return ptx_is(name, "vprintf")        ? print
           : ptx_is(name, "__assertfail") ? fail_assertion
           : ptx_is(name, "malloc")       ? allocate
           : ptx_is(name, "free")         ? release
                                          : NULL;
}
