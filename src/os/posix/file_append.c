/* Kept apart from file.c, because the library writes no file. */
#include <fcntl.h>
#include <unistd.h>

#include "os/file.h"

int cushim_file_open_to_append(const char *path)
{
    return cushim_descriptor_move_up(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666));
}

ptrdiff_t cushim_file_write(int file, const void *bytes, size_t size)
{
    return write(file, bytes, size);
}
