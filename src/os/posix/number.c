#include "os/number.h"

#include <locale.h>
#include <stdlib.h>

bool cushim_read_double(const char *text, char **end, double *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    *value = strtod_l(text, end, plain);
    freelocale(plain);
    return true;
}
