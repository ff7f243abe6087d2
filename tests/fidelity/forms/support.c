#include "forms.h"

#include <stdlib.h>

void give_up(const char *problem, const char *subject)
{
    fprintf(stderr, "forms: %s: %s\n", problem, subject);
    exit(2);
}

void *resize(void *memory, size_t size)
{
    memory = realloc(memory, size ? size : 1);
    if (!memory)
        give_up("out of memory", "try fewer threads");
    return memory;
}

char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0 || fseek(file, 0, SEEK_SET) != 0)
        give_up("cannot read", path);
    *size = (size_t)length;
    char *text = resize(NULL, *size + 1);
    if (fread(text, 1, *size, file) != *size)
        give_up("cannot read", path);
    text[*size] = '\0';
    fclose(file);
    return text;
}
