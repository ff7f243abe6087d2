#include "os/path.h"

#include <string.h>
#include <unistd.h>

enum cushim_path_fault cushim_path_visit_absolute(const char *start, const char *ending, cushim_path_visitor visit,
                                                  void *data)
{
    size_t length = 0, own_size = strlen(start) + strlen(ending) + 1;
    if (own_size > CUSHIM_PATH_SIZE)
        return CUSHIM_PATH_TOO_LONG;
    char path[start[0] == '/' ? own_size : CUSHIM_PATH_SIZE + 1];
    if (start[0] != '/') {
        if (!getcwd(path, sizeof path - own_size))
            return CUSHIM_PATH_NO_WORKING_FOLDER;
        length = strlen(path);
        path[length++] = '/';
    }
    stpcpy(stpcpy(path + length, start), ending);
    visit(path, data);
    return CUSHIM_PATH_OK;
}
