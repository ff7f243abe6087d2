#include "os/path.h"

#include <stdlib.h>
#include <string.h>

bool cushim_path_find_folder(const char *path, char folder[CUSHIM_PATH_SIZE])
{
    if (!realpath(path, folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}
