#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int cushim_file_open_to_read(const char *path)
{
    int file;
    do {
        file = cushim_descriptor_move_up(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    } while (file < 0 && errno == EINTR);
    return file;
}

bool cushim_file_describe(int file, struct cushim_file_facts *facts)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return false;
    facts->kind = S_ISREG(about.st_mode)    ? CUSHIM_FILE_REGULAR
                  : S_ISDIR(about.st_mode)  ? CUSHIM_FILE_FOLDER
                  : S_ISFIFO(about.st_mode) ? CUSHIM_FILE_PIPE
                                            : CUSHIM_FILE_DEVICE;
    facts->size = (uint64_t)about.st_size;
    return true;
}

ptrdiff_t cushim_file_read(int file, void *bytes, size_t size)
{
    return read(file, bytes, size);
}
