#include "api/core/uuid.h"

#include <stdio.h>

#include "os/text.h"

void cushim_uuid_text(const unsigned char uuid[16], char text[CUSHIM_UUID_TEXT_SIZE])
{
    char *end = stpcpy(text, "GPU");
    for (int i = 0; i < 16; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            *end++ = '-';
        end += snprintf(end, 3, "%02x", uuid[i]);
    }
}
