/* The usual cause and cure of each of the driver's codes. NULL where there is nothing to add to its name. */
#pragma once

/* For cuInit, where some codes mean what they mean nowhere else. */
const char *cushim_hint_for_init(int result);

/* For any call. */
const char *cushim_hint(int result);
