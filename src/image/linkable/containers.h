/* The host's object files and archives, in which nvcc -rdc=true leaves fatbins. */
#pragma once

#include "image/code.h"

typedef struct {
    const unsigned char *data;
    size_t size;
} byte_range;

/** Whether a 64-bit object file has all of its sections. */
bool cushim_object_is_whole(byte_range object);

/** The section of an object file that holds its fatbins, end to end. Empty if there is none. */
byte_range cushim_object_fatbins(byte_range object);

/** Takes the first fatbin off such a section. It has not been validated. */
bool cushim_take_fatbin(byte_range *section, byte_range *fatbin);

/** Takes the magic number off an archive. False if it is not one. */
bool cushim_open_archive(byte_range *archive);

/** Takes the first member off an open archive. False at the end, where @p archive is empty, and at damage. */
bool cushim_take_member(byte_range *archive, byte_range *member);
