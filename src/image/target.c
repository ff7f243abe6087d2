/* Which drivers and GPUs can take an image. */
#include "image/cubin.h"
#include "image/encoding.h"
#include "image/ptx.h"

/* The first driver to read each PTX version. Driver 12.6 is absent because it reads the same versions as 12.5. */
static const struct {
    int driver;
    unsigned ptx;
} releases[] = {
    {11000, 70}, {11010, 71}, {11020, 72}, {11030, 73}, {11040, 74}, {11050, 75}, {11060, 76},
    {11070, 77}, {11080, 78}, {12000, 80}, {12010, 81}, {12020, 82}, {12030, 83}, {12040, 84},
    {12050, 85}, {12070, 86}, {12080, 87}, {12090, 88}, {13000, 90}, {13010, 91}, {13020, 92},
};

int cushim_ptx_driver_needed(unsigned ptx_version)
{
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        if (releases[i].ptx >= ptx_version)
            return releases[i].driver;
    }
    return 0;
}

unsigned cushim_ptx_newest_version(int driver_version)
{
    unsigned newest = 0;
    for (size_t i = 0; i < COUNT_OF(releases) && releases[i].driver <= driver_version; i++)
        newest = releases[i].ptx;
    return newest;
}

bool cushim_code_runs_on(cushim_code_kind kind, const cushim_code_target *target, unsigned gpu_arch)
{
    if ((kind != CUSHIM_CODE_PTX && kind != CUSHIM_CODE_CUBIN) || target->arch > gpu_arch)
        return false;
    if (target->suffix == 'a')
        return target->arch == gpu_arch;
    if (kind == CUSHIM_CODE_CUBIN || target->suffix == 'f')
        return target->arch / 10 == gpu_arch / 10;
    return true;
}

bool cushim_code_read_target(const void *data, size_t size, cushim_code_target *target)
{
    *target = (cushim_code_target){0};
    cushim_code_kind kind = cushim_code_identify(data, size, NULL);
    if (kind == CUSHIM_CODE_PTX) {
        size_t mark = cushim_code_encoding(data, size).mark;
        ptx_lexer lexer = cushim_ptx_lexer((const char *)data + mark, size - mark, 0, NULL);
        return cushim_ptx_read_header(&lexer, target);
    }
    cubin_file cubin;
    if (kind != CUSHIM_CODE_CUBIN || !cushim_cubin_open(data, size, &cubin, NULL))
        return false;
    *target = cushim_cubin_target(&cubin);
    return true;
}
