#include "os/driver_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WSL_FOLDER "/usr/lib/wsl/lib"

enum {
    RELEASE_SIZE = 32
};

const char cushim_driver_folders[] = WSL_FOLDER "\0"
                                                "/run/opengl-driver/lib\0"  /* NixOS */
                                                "/usr/local/nvidia/lib64\0" /* Docker and Kubernetes */
                                                "/usr/local/nvidia/lib\0"
                                                "/.singularity.d/libs\0"
                                                "/usr/lib/aarch64-linux-gnu/nvidia\0" /* Jetson */
                                                "/usr/lib/aarch64-linux-gnu/tegra\0";

static const char wsl_driver[] = WSL_FOLDER "/" CUSHIM_DRIVER_NAME;

/* A native driver's file is named as libcuda.so.580.178.04. Those of WSL and of Jetson carry no release. */
static bool read_release(const char *path, char release[RELEASE_SIZE])
{
    static const char prefix[] = "/libcuda.so.";
    char *file = realpath(path, NULL);
    const char *name = file ? strrchr(file, '/') : "";
    const char *ending = strncmp(name, prefix, sizeof prefix - 1) == 0 ? name + sizeof prefix - 1 : "";
    bool has_release = strspn(ending, "0123456789") >= 3 && strlen(ending) < RELEASE_SIZE;
    if (has_release)
        stpcpy(release, ending);
    free(file);
    return has_release;
}

static bool read_module_release(char release[RELEASE_SIZE])
{
    int file = open("/sys/module/nvidia/version", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, release, RELEASE_SIZE - 1);
    close(file);
    release[length > 0 ? length : 0] = '\0';
    release[strspn(release, "0123456789.")] = '\0';
    return *release;
}

static bool is_under_wsl(void)
{
    return access(wsl_driver, F_OK) == 0;
}

bool cushim_driver_file_is_unsuitable(const char *path, struct cushim_attempt *attempt)
{
    char release[RELEASE_SIZE], module[RELEASE_SIZE];
    if (!read_release(path, release))
        return false;
    if (is_under_wsl() && strcmp(path, wsl_driver) != 0) {
        cushim_attempt_explain(attempt, "is a native Linux driver, which cannot reach a GPU under WSL", NULL);
        return true;
    }
    /* Only an older library is refused: data-centre GPUs work with a newer one. */
    if (!read_module_release(module) || strverscmp(release, module) >= 0)
        return false;
    stpcpy(stpcpy(stpcpy(stpcpy(attempt->reason, "is release "), release), ", older than the kernel module's "),
           module);
    return true;
}

bool cushim_driver_file_matches_kernel(const char *path)
{
    char release[RELEASE_SIZE], module[RELEASE_SIZE];
    return read_release(path, release) && read_module_release(module) && strcmp(release, module) == 0;
}

bool cushim_driver_is_for_another_platform(void *driver)
{
    return is_under_wsl() && !cushim_library_is_at(driver, wsl_driver);
}
