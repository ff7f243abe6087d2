/* The string functions that portable code may call beyond those of ISO C11. They keep their usual names, and a system
 * whose C library lacks one defines it in its own folder. */
#pragma once

#include <stdio.h>
#include <string.h>

#ifndef _GNU_SOURCE
char *stpcpy(char *restrict to, const char *restrict from);
size_t strnlen(const char *text, size_t most);
char *strdup(const char *text);
char *strndup(const char *text, size_t most);
char *strtok_r(char *restrict text, const char *restrict separators, char **restrict rest);
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
int asprintf(char **restrict text, const char *restrict format, ...);
#endif
