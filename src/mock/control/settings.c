#include "mock/control/settings.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "os/compiler.h"

struct text {
    const char *start;
    size_t length;
};

/* Gives the text before the first separator, and moves @p rest past that separator. */
static struct text take(struct text *rest, char separator)
{
    const char *end = memchr(rest->start, separator, rest->length);
    struct text first = {rest->start, end ? (size_t)(end - rest->start) : rest->length};
    size_t taken = first.length + (end != NULL);
    rest->start += taken;
    rest->length -= taken;
    return first;
}

static bool equals(struct text text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

static bool read_number(struct text text, uint64_t least, uint64_t most, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.start[i] - '0');
        if (digit > 9 || CUSHIM_MULTIPLY_OVERFLOWS(*number, 10, number) || CUSHIM_ADD_OVERFLOWS(*number, digit, number))
            return false;
    }
    return text.length > 0 && *number >= least && *number <= most;
}

static bool read_string(struct text text, char *target, size_t size)
{
    if (text.length == 0 || text.length >= size || memchr(text.start, 0, text.length))
        return false;
    memcpy(target, text.start, text.length);
    target[text.length] = 0;
    return true;
}

static bool read_devices(struct text value, struct settings *settings)
{
    uint64_t count;
    if (!read_number(value, 0, CUSHIM_MOCK_MAX_DEVICES, &count))
        return false;
    settings->config.devices = count ? (int)count : CUSHIM_MOCK_NO_DEVICES;
    return true;
}

static bool read_version(struct text value, struct settings *settings)
{
    uint64_t version, minor;
    if (memchr(value.start, '.', value.length)) {
        if (!read_number(take(&value, '.'), OLDEST_DRIVER / 1000, NEWEST_DRIVER / 1000, &version) ||
            !read_number(value, 0, 99, &minor))
            return false;
        version = version * 1000 + minor * 10;
    } else if (!read_number(value, OLDEST_DRIVER, NEWEST_DRIVER, &version)) {
        return false;
    }
    settings->config.driver_version = (int)version;
    return true;
}

static bool read_memory(struct text value, struct settings *settings)
{
    static const char units[] = {'K', 'M', 'G', 'T'};
    const char *unit = value.length ? memchr(units, value.start[value.length - 1], sizeof units) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    uint64_t count;
    value.length -= unit != NULL;
    if (!read_number(value, 1, (SIZE_MAX / 2) >> shift, &count))
        return false;
    settings->config.memory = count << shift;
    return true;
}

bool cushim_mock_can_be_arch(unsigned arch)
{
    static const char known[] = {70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120};
    return arch <= SCHAR_MAX && memchr(known, (int)arch, sizeof known);
}

/* A suffix is allowed, so that the value can be copied from nvcc's -arch. The GPU takes both kinds of image anyway. */
static bool read_arch(struct text value, struct settings *settings)
{
    uint64_t arch;
    if (memchr(value.start, '_', value.length) && !equals(take(&value, '_'), "sm"))
        return false;
    value.length -= value.length && (value.start[value.length - 1] == 'a' || value.start[value.length - 1] == 'f');
    if (!read_number(value, 1, INT_MAX, &arch))
        return false;
    settings->arch = (unsigned)arch;
    return cushim_mock_can_be_arch(settings->arch);
}

static bool read_concurrent_managed(struct text value, struct settings *settings)
{
    uint64_t on;
    if (!read_number(value, 0, 1, &on))
        return false;
    settings->config.flags = on ? 0 : CUSHIM_MOCK_NO_CONCURRENT_MANAGED;
    return true;
}

static bool read_ipc(struct text value, struct settings *settings)
{
    settings->lacks_ipc = equals(value, "0");
    return settings->lacks_ipc || equals(value, "1");
}

static bool read_ordinary_memory(struct text value, struct settings *settings)
{
    settings->reaches_ordinary = equals(value, "1");
    return settings->reaches_ordinary || equals(value, "0");
}

static bool read_choice(struct text value, enum choice *choice)
{
    *choice = equals(value, "0") ? CHOSEN_OFF : equals(value, "1") ? CHOSEN_ON : NOT_CHOSEN;
    return *choice != NOT_CHOSEN;
}

static bool read_execute(struct text value, struct settings *settings)
{
    return read_choice(value, &settings->execute);
}

static bool read_strict(struct text value, struct settings *settings)
{
    return read_choice(value, &settings->strict);
}

static bool read_avx2(struct text value, struct settings *settings)
{
    return read_choice(value, &settings->avx2);
}

static bool read_failure(struct text value, struct settings *settings)
{
    if (settings->failure_count == MAX_FAILURES)
        return false;
    struct failure *failure = &settings->failures[settings->failure_count++];
    struct text name = take(&value, ':');
    uint64_t nth, result;
    if (name.length && !equals(name, "*") && !read_string(name, failure->name, sizeof failure->name))
        return false;
    if (!read_number(take(&value, ':'), 1, UINT_MAX, &nth) || !read_number(value, 1, INT_MAX, &result))
        return false;
    failure->nth = (unsigned)nth;
    failure->result = (int)result;
    return true;
}

static bool read_kernels(struct text value, struct settings *settings)
{
    return read_string(value, settings->kernels, sizeof settings->kernels);
}

static bool read_trace(struct text value, struct settings *settings)
{
    return read_string(value, settings->trace, sizeof settings->trace);
}

static const struct {
    const char *name;
    bool (*read)(struct text, struct settings *);
    const char *takes;
} keys[] = {
    {"devices", read_devices, "a count from 0 to 64"},
    {"version", read_version, "a driver version from 11.0 on, as 12020 or 12.2"},
    {"memory", read_memory, "a number of bytes, which may end in K, M, G or T"},
    {"arch", read_arch, "the architecture of a real GPU, from sm_70 to sm_120"},
    {"concurrent_managed", read_concurrent_managed, "0 or 1"},
    {"ipc", read_ipc, "0 or 1"},
    {"ordinary_memory", read_ordinary_memory, "0 or 1"},
    {"execute", read_execute, "0 or 1"},
    {"strict", read_strict, "0 or 1"},
    {"avx2", read_avx2, "0 or 1"},
    {"fail", read_failure, "CALL:NTH:CODE, such as cuMemAlloc:3:2, at most 16 times"},
    {"kernels", read_kernels, "the path of a library"},
    {"trace", read_trace, "the path of a file"},
};

static int shown(struct text text)
{
    return text.length < 64 ? (int)text.length : 64;
}

static bool read_item(struct text value, struct settings *settings)
{
    struct text key = take(&value, '=');
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (!equals(key, keys[i].name))
            continue;
        if (keys[i].read(value, settings))
            return true;
        memset(settings, 0, sizeof *settings);
        snprintf(settings->error, sizeof settings->error, "\"%s\" takes %s, but got \"%.*s\"", keys[i].name,
                 keys[i].takes, shown(value), value.start);
        return false;
    }
    memset(settings, 0, sizeof *settings);
    snprintf(settings->error, sizeof settings->error,
             "unknown key \"%.*s\": use devices, version, memory, arch, concurrent_managed, ipc, ordinary_memory, "
             "execute, strict, avx2, fail, kernels or trace",
             shown(key), key.start);
    return false;
}

static bool outlasts_a_reset(struct text item)
{
    struct text key = take(&item, '=');
    return equals(key, "execute") || equals(key, "strict") || equals(key, "avx2");
}

static bool parse(const char *text, size_t length, bool only_lasting, struct settings *settings)
{
    memset(settings, 0, sizeof *settings);
    if (length > SETTINGS_MAX_LENGTH) {
        snprintf(settings->error, sizeof settings->error, "the text is longer than %d bytes", SETTINGS_MAX_LENGTH);
        return false;
    }
    for (struct text rest = {text, length}; rest.length;) {
        struct text item = take(&rest, ',');
        if (item.length && (!only_lasting || outlasts_a_reset(item)) && !read_item(item, settings))
            return false;
    }
    return true;
}

bool cushim_mock_parse_settings(const char *text, size_t length, struct settings *settings)
{
    return parse(text, length, false, settings);
}

bool cushim_mock_parse_lasting_settings(const char *text, size_t length, struct settings *settings)
{
    return parse(text, length, true, settings);
}
