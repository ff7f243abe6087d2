#include <cushim/mock.h>

void twice(const cushim_mock_launch *launch, void *data)
{
    (void)data;
    **(int **)launch->args[0] *= 2;
}
