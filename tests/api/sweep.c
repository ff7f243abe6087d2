#include "api/sweep.h"

static void plan_out_of_memory(unsigned nth)
{
    cushim_mock_fail(NULL, nth, CUDA_ERROR_OUT_OF_MEMORY);
}

static void plan_unknown_error(unsigned nth)
{
    cushim_mock_fail(NULL, nth, CUDA_ERROR_UNKNOWN);
}

static bool finish_driver_fault(void)
{
    bool happened = cushim_mock_failed();
    cushim_mock_fail(NULL, 0, 0);
    return happened;
}

static const struct fault_source sources[] = {
    {"driver call (out of memory)", plan_out_of_memory, finish_driver_fault},
    {"driver call (unknown error)", plan_unknown_error, finish_driver_fault},
};

void sweep_with(const struct fault_source *source, sweep_scenario *scenario, void *data)
{
    for (unsigned nth = 1;; nth++) {
        rig_reset_mock((cushim_mock_config){0});
        size_t descriptors = open_descriptors();
        source->plan(nth);
        cushim_status status = scenario(data);
        if (!source->finish()) {
            assert_ok(status);
            assert_nothing_left();
            return;
        }
        if (status != CUSHIM_OK)
            assert_contains(cushim_error_message(), "cushim_");
        if (cushim_mock_leaks() != 0)
            print_error("after failing %s %u: %s\n", source->name, nth, cushim_error_message());
        assert_nothing_left();
        rig_reset_mock((cushim_mock_config){0});
        assert_true(open_descriptors() <= descriptors);
    }
}

void sweep(sweep_scenario *scenario, void *data)
{
    if (rig.on_gpu) {
        assert_ok(scenario(data));
        return;
    }
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++)
        sweep_with(&sources[i], scenario, data);
}
