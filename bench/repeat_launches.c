/* usage: repeat_launches checked|raw COUNT. Run on the mock, for counting instructions. */
#include <stdlib.h>
#include <string.h>

#include "scene.h"

static CUresult launch_nothing(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                               unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                               void **arguments, void **extra)
{
    (void)function, (void)grid_x, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y, (void)block_z;
    (void)shared_bytes, (void)stream, (void)arguments, (void)extra;
    return CUDA_SUCCESS;
}

int main(int count, char **arguments)
{
    MUST(count != 3);
    open_scene();
    MUST(cushim_driver_override((cushim_symbol[]){CUSHIM_SYMBOL(cuLaunchKernel, launch_nothing), {0}}));
    cushim_launch_config config = {.grid.x = 1, .block.x = 1, .stream = scene.stream};
    bool checked = strcmp(arguments[1], "checked") == 0;
    for (long left = atol(arguments[2]); left > 0; left--)
        if (checked)
            MUST(CUSHIM_LAUNCH(scene.kernel, &config, scene.target, scene.index, scene.value));
        else
            MUST(cuLaunchKernel(scene.function, 1, 1, 1, 1, 1, 1, 0, scene.stream, scene.arguments, NULL));
    close_scene();
    return 0;
}
