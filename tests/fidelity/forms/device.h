/* Runs forms through the driver API, so a GPU and the mock are treated alike. */
#pragma once

#include "forms.h"

/** Gives the device's name. */
const char *open_device(size_t threads);
void close_device(void);

/** Is given a form's results, or else why there are none. */
typedef void form_judge(const form *subject, const trial *results, const char *failure);
void run_forms(const form *forms, size_t count, form_judge *judge);
