/* Writing a text file through ISO C's streams. For the mock. */
#pragma once

#include <stdio.h>

/* As fopen with "w", but no program that the host starts inherits the file. */
FILE *cushim_text_file_create(const char *path);
