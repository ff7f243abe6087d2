/* Gathers the places that a search tried into one line. */
#pragma once

#include <stddef.h>

#include <cushim/driver.h>

enum {
    CUSHIM_REPORT_SIZE = 3584,
    CUSHIM_REPORT_PART_SIZE = 1664
};

struct cushim_report_part {
    size_t length;
    char text[CUSHIM_REPORT_PART_SIZE];
};

/* Two parts, so that a long library path cannot crowd out the reason for refusing a file. */
struct cushim_report {
    struct cushim_report_part refused, empty;
    bool shortage; /* the search ended for want of memory or descriptors */
};

void cushim_report_start(struct cushim_report *report);

/* A cushim_place_visitor whose data is the report. */
void cushim_report_note(const char *place, cushim_verdict verdict, const char *reason, void *report);

void cushim_report_write(const struct cushim_report *report, char line[CUSHIM_REPORT_SIZE]);
