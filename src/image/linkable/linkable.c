#include "image/linkable/linkable.h"

#include "image/elf.h"
#include "image/error.h"
#include "image/fatbin.h"
#include "image/linkable/containers.h"

static bool is_object(byte_range file)
{
    return file.size >= ELF_MACHINE_AT + 2 && has_prefix(file.data, file.size, ELF_MAGIC) &&
           load16(file.data + ELF_TYPE_AT) == ELF_TYPE_RELOCATABLE &&
           load16(file.data + ELF_MACHINE_AT) != ELF_MACHINE_CUDA;
}

static bool check_object(byte_range object, cushim_code_error *error)
{
    if (!cushim_object_is_whole(object))
        return FAIL(error, TRUNCATED, "an object file of %zu bytes is cut short, damaged or not 64-bit: build it again",
                    object.size);
    for (byte_range section = cushim_object_fatbins(object), fatbin; cushim_take_fatbin(&section, &fatbin);) {
        if (!cushim_fatbin_validate(fatbin.data, fatbin.size, error))
            return false;
    }
    return true;
}

static bool check_members(byte_range members, cushim_code_error *error)
{
    for (byte_range member; cushim_take_member(&members, &member);) {
        if (is_object(member) && !check_object(member, error))
            return false;
    }
    return members.size == 0 || FAIL(error, TRUNCATED, "the archive is cut short or damaged: build it again");
}

bool cushim_linkable_prepare(const void *data, size_t size, cushim_linkable_kind *kind, cushim_code_image *image,
                             cushim_code_error *error)
{
    *image = (cushim_code_image){0};
    byte_range file = {data, size}, members = file;
    *kind = cushim_open_archive(&members) ? CUSHIM_LINKABLE_ARCHIVE
            : is_object(file)             ? CUSHIM_LINKABLE_OBJECT
                                          : CUSHIM_LINKABLE_IMAGE;
    if (!cushim_code_check_size(size, error))
        return false;
    if (has_prefix(data, size, "!<thin>\n"))
        return FAIL(error, NOT_AN_IMAGE, "the archive is thin, and only names its members: pass those instead");
    if (*kind == CUSHIM_LINKABLE_IMAGE)
        return cushim_code_prepare(data, size, image, error);

    bool is_archive = *kind == CUSHIM_LINKABLE_ARCHIVE;
    if (!(is_archive ? check_members(members, error) : check_object(file, error)))
        return false;
    if (!is_archive && cushim_object_fatbins(file).size == 0)
        return FAIL(error, NOT_AN_IMAGE, "the object file holds no relocatable GPU code: compile it with nvcc -dc");
    return cushim_code_prepare_unrecognised(data, size, image, error);
}
