/* A form's results in a dump: thread by thread, each in as few bytes as its type needs. */
#include "forms.h"

#include <string.h>

static size_t bytes_of(operand output)
{
    return (output.type->bits + 7) / 8;
}

static size_t bytes_for_a_thread(const form *subject)
{
    size_t size = 0;
    for (size_t i = 0; i < subject->output_count; i++)
        size += bytes_of(subject->outputs[i]);
    return size;
}

void write_dump(const form *subject, const trial *results)
{
    write_recorded(bytes_for_a_thread(subject) * results->threads, subject->name);
    for (size_t thread = 0; thread < results->threads; thread++)
        for (size_t i = 0; i < subject->output_count; i++)
            fwrite(&results->outputs[i * results->threads + thread], bytes_of(subject->outputs[i]), 1, stdout);
}

bool unpack_dump(const recorded_result *dump, const form *subject, size_t threads, uint64_t *planes)
{
    if (dump->number < bytes_for_a_thread(subject) * threads)
        return false;
    memset(planes, 0, subject->output_count * threads * sizeof *planes);
    const unsigned char *next = dump->bytes;
    for (size_t thread = 0; thread < threads; thread++) {
        for (size_t i = 0; i < subject->output_count; i++) {
            memcpy(&planes[i * threads + thread], next, bytes_of(subject->outputs[i]));
            next += bytes_of(subject->outputs[i]);
        }
    }
    return true;
}
