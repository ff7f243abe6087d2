#include "loader/report.h"
#include "os/driver_files.h"
#include "os/text.h"

static void append(struct cushim_report_part *part, const char *text)
{
    static const char cut[] = "...";
    size_t room = sizeof part->text - 1 - part->length;
    size_t length = strnlen(text, room);
    memcpy(part->text + part->length, text, length);
    part->length += length;
    part->text[part->length] = '\0';
    if (text[length] != '\0')
        memcpy(part->text + sizeof part->text - sizeof cut, cut, sizeof cut);
}

void cushim_report_start(struct cushim_report *report)
{
    report->refused.length = report->empty.length = 0;
    report->refused.text[0] = report->empty.text[0] = '\0';
    report->shortage = false;
}

void cushim_report_note(const char *place, cushim_verdict verdict, const char *reason, void *data)
{
    struct cushim_report *report = data;
    if (verdict == CUSHIM_PLACE_EMPTY) {
        append(&report->empty, report->empty.length ? ", " : "no " CUSHIM_DRIVER_NAME " in ");
        append(&report->empty, place);
    } else if (verdict == CUSHIM_PLACE_REFUSED) {
        append(&report->refused, report->refused.length ? "; " : "");
        append(&report->refused, place);
        append(&report->refused, " ");
        append(&report->refused, reason);
    }
}

void cushim_report_write(const struct cushim_report *report, char line[CUSHIM_REPORT_SIZE])
{
    static const char opening[] = "no usable NVIDIA driver: ";
    static const char advice[] = ". Install the driver, or give its path in CUSHIM_DRIVER";
    _Static_assert(sizeof opening + 2 * CUSHIM_REPORT_PART_SIZE + sizeof advice <= CUSHIM_REPORT_SIZE, "it must fit");

    char *end = stpcpy(stpcpy(line, opening), report->refused.text);
    if (report->shortage)
        stpcpy(end, ". This process is short of memory or descriptors: free some, and try again");
    /* With no empty place, nothing was searched, so the refusal is the whole reason. */
    else if (report->empty.length)
        stpcpy(stpcpy(stpcpy(end, report->refused.length ? "; " : ""), report->empty.text), advice);
}
