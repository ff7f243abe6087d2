#include "mock/control/failures.h"

#include <stdio.h>
#include <string.h>

#include "mock/control/call_names.h"

static struct failure failures[MAX_FAILURES]; /* oldest first; each nth counts down, and is 0 once it has happened */
static size_t failure_count;

void cushim_mock_plan_failure(const char *name, unsigned nth, int result)
{
    if (!nth) {
        failure_count = 0;
        return;
    }
    struct failure plan = {.nth = nth, .result = result};
    snprintf(plan.name, sizeof plan.name, "%s", name ? name : "");
    size_t kept = 0;
    for (size_t i = failure_count == MAX_FAILURES; i < failure_count; i++) {
        if (failures[i].nth && strcmp(failures[i].name, plan.name) != 0)
            failures[kept++] = failures[i];
    }
    failures[kept] = plan;
    failure_count = kept + 1;
}

bool cushim_mock_is_due_to_fail(const struct entry *entry, CUresult *result)
{
    bool due = false;
    for (size_t i = 0; i < failure_count; i++) {
        if (failures[i].nth && cushim_mock_name_matches(failures[i].name, entry->name, entry->base) &&
            --failures[i].nth == 0) {
            *result = (CUresult)failures[i].result;
            due = true;
        }
    }
    return due;
}

bool cushim_mock_newest_failure_happened(void)
{
    return failure_count && failures[failure_count - 1].nth == 0;
}
