/* A library of kernel bodies, as CUSHIM_MOCK's "kernels" names. */
#include <cushim/mock.h>

#include <string.h>

void fill(const cushim_mock_launch *launch, void *data);
void add_offset(const cushim_mock_launch *launch, void *data);

void fill(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    memset(*(void **)launch->args[0], *(int *)launch->args[1], *(unsigned *)launch->args[2]);
}

void add_offset(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    **(int **)launch->args[0] = -*(int *)cushim_mock_variable(launch, "offset", NULL);
}
