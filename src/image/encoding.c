#include "image/encoding.h"

#include "image/bytes.h"

text_encoding cushim_code_encoding(const unsigned char *data, size_t size)
{
    if (has_prefix(data, size, "\xef\xbb\xbf"))
        return (text_encoding){3, 1, false};
    if (has_prefix(data, size, "\xff\xfe"))
        return (text_encoding){2, 2, false};
    if (has_prefix(data, size, "\xfe\xff"))
        return (text_encoding){2, 2, true};
    /* With no mark, UTF-16 shows as two characters of text that each have a zero byte. */
    for (int low = 0; low < 2 && size >= 4; low++) {
        if (is_text(data[low]) && is_text(data[low + 2]) && !data[1 - low] && !data[3 - low])
            return (text_encoding){0, 2, low == 1};
    }
    return (text_encoding){0, 1, false};
}
