/* How much RAM the machine, and each cgroup that holds this process, has left. */
#include <limits.h>
#include <stdio.h>

#include "mock/memory/ram.h"

struct cgroup_layout {
    const char *controller, *mount, *limit, *usage, *inactive_cache, *active_cache;
};

static const struct cgroup_layout layouts[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file ", "active_file "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file ",
     "total_active_file "},
};

/* The number on the first line that starts with the label. */
static size_t read_number(const char *folder, const char *name, const char *label, size_t if_missing)
{
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    size_t number = if_missing;
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0) {
            char *digits = line + strlen(label), *end;
            size_t value = strtoull(digits, &end, 10);
            number = end != digits ? value : if_missing;
            break;
        }
    }
    if (file)
        fclose(file);
    return number;
}

/* The rest of the program, and whatever else runs here, need some too. */
static size_t less_a_margin(size_t available, size_t total)
{
    return available - smaller(available, smaller(larger(total / 32, 2 * RAM_STEP), 512 * MIB));
}

static size_t spare_in_machine(void)
{
    size_t available = read_number("/proc", "meminfo", "MemAvailable:", SIZE_MAX);
    if (available == SIZE_MAX)
        return SIZE_MAX;
    return less_a_margin((available + read_number("/proc", "meminfo", "SwapFree:", 0)) * KIB,
                         read_number("/proc", "meminfo", "MemTotal:", 0) * KIB);
}

static size_t spare_in_cgroup(const struct cgroup_layout *layout, const char *folder)
{
    size_t limit = read_number(folder, layout->limit, "", SIZE_MAX);
    if (limit > SIZE_MAX / 4)
        return SIZE_MAX;
    size_t used = read_number(folder, layout->usage, "", 0);
    used -= smaller(used, read_number(folder, "memory.stat", layout->inactive_cache, 0) +
                              read_number(folder, "memory.stat", layout->active_cache, 0));
    return less_a_margin(limit - smaller(used, limit), limit);
}

/* Every ancestor's limit counts. A container may be told its path on the host, and have its own cgroup at the top. */
static size_t spare_along(const struct cgroup_layout *layout, const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s", layout->mount, (int)strcspn(path, "\n"), path);
    size_t spare = SIZE_MAX;
    for (; strlen(folder) >= strlen(layout->mount); *strrchr(folder, '/') = '\0')
        spare = smaller(spare, spare_in_cgroup(layout, folder));
    return spare;
}

size_t cushim_mock_spare_ram(void)
{
    size_t spare = spare_in_machine();
    char line[PATH_MAX];
    FILE *cgroups = fopen("/proc/self/cgroup", "re");
    while (cgroups && fgets(line, sizeof line, cgroups)) {
        const char *rest = line + strcspn(line, ":");
        for (const struct cgroup_layout *layout = layouts; layout < layouts + COUNT(layouts); layout++) {
            if (strncmp(rest, layout->controller, strlen(layout->controller)) == 0)
                spare = smaller(spare, spare_along(layout, rest + strlen(layout->controller)));
        }
    }
    if (cgroups)
        fclose(cgroups);
    return spare;
}
