/* Paths of files. The first call may come on a small stack, so a path is lent to a function and not returned. */
#pragma once

#include <stdbool.h>

/* With the terminator. */
#define CUSHIM_PATH_SIZE 4096

/* In a walk over several paths, true ends the walk. */
typedef bool (*cushim_path_visitor)(const char *path, void *data);

enum cushim_path_fault {
    CUSHIM_PATH_OK,
    CUSHIM_PATH_TOO_LONG,
    CUSHIM_PATH_NO_WORKING_FOLDER /* errno says why */
};

/* Visits @p start followed by @p ending, made absolute, unless there is a fault. */
enum cushim_path_fault cushim_path_visit_absolute(const char *start, const char *ending, cushim_path_visitor visit,
                                                  void *data);

/* The folder that holds a file, once all links are followed. */
bool cushim_path_find_folder(const char *path, char folder[CUSHIM_PATH_SIZE]);
