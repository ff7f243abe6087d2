#include "loader/misfit.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loader/answers.h"
#include "loader/loaded_objects.h"

enum {
    MOST_MISFITS = 8,
    RELEASE_SIZE = 32
};

static const char wsl_driver[] = CUSHIM_WSL_FOLDER "/" CUSHIM_DRIVER_NAME;

static struct {
    _Atomic(void *) library;
    atomic_int init_result;
} misfits[MOST_MISFITS];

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

bool cushim_misfit_refuse_unloaded(const char *path, struct cushim_attempt *attempt)
{
    char release[RELEASE_SIZE], module[RELEASE_SIZE];
    if (!read_release(path, release))
        return false;
    if (is_under_wsl() && strcmp(path, wsl_driver) != 0) {
        cushim_attempt_explain(attempt, "is a native Linux driver, which cannot reach a GPU under WSL", NULL);
        return true;
    }
    /* A newer library can be right: data-centre GPUs allow it. */
    if (!read_module_release(module) || strverscmp(release, module) >= 0)
        return false;
    stpcpy(stpcpy(stpcpy(stpcpy(attempt->reason, "is release "), release), ", older than the kernel module's "),
           module);
    return true;
}

bool cushim_misfit_is_ruled_out(const char *path)
{
    char release[RELEASE_SIZE], module[RELEASE_SIZE];
    return read_release(path, release) && read_module_release(module) && strcmp(release, module) == 0;
}

static bool shows_a_misfit(void *library, int init_result)
{
    if (init_result == CUDA_ERROR_NO_DEVICE)
        return is_under_wsl() && !cushim_library_is_at(library, wsl_driver);
    return init_result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH || init_result == CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE;
}

bool cushim_misfit_note(void *library, int init_result)
{
    for (size_t i = 0; i < MOST_MISFITS && shows_a_misfit(library, init_result); i++) {
        void *seen = NULL;
        if (atomic_compare_exchange_strong(&misfits[i].library, &seen, library) || seen == library) {
            atomic_store(&misfits[i].init_result, init_result);
            return true;
        }
    }
    return false;
}

static int init_result_of(const void *library)
{
    for (size_t i = 0; library && i < MOST_MISFITS; i++)
        if (atomic_load(&misfits[i].library) == library)
            return atomic_load(&misfits[i].init_result);
    return CUDA_SUCCESS;
}

bool cushim_misfit_is_known(const void *library)
{
    return init_result_of(library) != CUDA_SUCCESS;
}

bool cushim_misfit_refuse_known(struct cushim_attempt *attempt)
{
    int init_result = init_result_of(attempt->library);
    if (init_result == CUDA_SUCCESS)
        return false;
    attempt->library = NULL;
    cushim_attempt_explain(attempt, "cannot drive this host's GPU: its cuInit gave ", cushim_result_name(init_result));
    return true;
}
