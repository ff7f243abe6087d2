/* What the command needs of its surroundings. A call that fails sets errno. */
#pragma once

#include <stdbool.h>

#include "os/path.h"

/* The variable that lists folders for the dynamic linker, and what separates them. */
#define CUSHIM_LIBRARY_PATH_VARIABLE "LD_LIBRARY_PATH"
#define CUSHIM_LIBRARY_PATH_SEPARATOR ":"
/* The variable that lists libraries which may redirect a program's calls, with the same separator. */
#define CUSHIM_HOOK_VARIABLE "LD_AUDIT"
/* The variable that lists libraries to load before all others. A space separates them too. */
#define CUSHIM_PRELOAD_VARIABLE "LD_PRELOAD"

/* The redirect hook reads the variables that have this name and then a digit. Each holds NAME=PATH. */
#define CUSHIM_REDIRECT_VARIABLE "CUSHIM_RUN_"
enum {
    CUSHIM_MOST_REDIRECTS = 8,
    CUSHIM_REDIRECT_SIZE = CUSHIM_PATH_SIZE + 128
};

/* The real path of a folder, given relative to the one that holds this program. False if it does not exist. */
bool cushim_program_find_folder(const char *relative, char folder[CUSHIM_PATH_SIZE]);

bool cushim_program_can_read(const char *path);

/* Opens, for os/file.h, the file that cushim_program_replace would run for this name. -1 if there is none. */
int cushim_program_open(const char *name);

/* Creates the file if need be. A pipe is not opened, since its reader would take the close for the end. */
bool cushim_program_can_append(const char *path);

bool cushim_program_prints_to_a_terminal(void);
bool cushim_program_set_variable(const char *name, const char *value);

/* Runs arguments[0], found as a shell would find it, in this program's place. It returns only if that fails. */
void cushim_program_replace(char **arguments);
