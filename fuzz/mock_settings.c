/* A libFuzzer target for the parser of CUSHIM_MOCK. */
#include "mock/control/settings.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

#define IS_TERMINATED(text) (memchr(text, 0, sizeof(text)) != NULL)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings;
    bool accepted = cushim_mock_parse_settings((const char *)data, size, &settings);
    const cushim_mock_config *config = &settings.config;

    require(accepted == !settings.error[0] && (!accepted || size <= SETTINGS_MAX_LENGTH));
    require(accepted || (!config->devices && !settings.failure_count && !settings.kernels[0] && !settings.trace[0]));
    require(IS_TERMINATED(settings.error) && IS_TERMINATED(settings.kernels) && IS_TERMINATED(settings.trace));
    require(config->devices >= CUSHIM_MOCK_NO_DEVICES && config->devices <= CUSHIM_MOCK_MAX_DEVICES);
    require(!config->driver_version ||
            (config->driver_version >= OLDEST_DRIVER && config->driver_version <= NEWEST_DRIVER));
    require(!settings.arch || cushim_mock_can_be_arch(settings.arch));
    require(settings.failure_count <= MAX_FAILURES);
    for (size_t i = 0; i < settings.failure_count; i++)
        require(IS_TERMINATED(settings.failures[i].name) && settings.failures[i].nth &&
                settings.failures[i].result > 0);
    return 0;
}
