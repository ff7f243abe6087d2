/* Where a CUDA toolkit keeps NVRTC and the headers. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/driver_files.h"
#include "os/process.h"

const char cushim_nvrtc_names[] = "libnvrtc.so.13\0"
                                  "libnvrtc.so.12\0"
                                  "libnvrtc.so.11.2\0" /* all of 11.2 to 11.8 */
                                  "libnvrtc.so\0";

const char cushim_toolkit_library_folders[] = "/lib64\0"
                                              "/lib\0";

bool cushim_toolkit_walk(cushim_path_visitor visit, void *data)
{
    const char *toolkits[] = {cushim_trusted_variable("CUDA_HOME"), cushim_trusted_variable("CUDA_PATH"),
                              "/usr/local/cuda", "/opt/cuda"};
    for (size_t i = 0; i < sizeof toolkits / sizeof *toolkits; i++)
        if (toolkits[i] && *toolkits[i] && visit(toolkits[i], data))
            return true;
    return false;
}

/* Follows links, since conda's lib/ only links to the toolkit's own layout. */
static bool find_own_folder(void *library, char folder[CUSHIM_PATH_SIZE])
{
    const char *path = cushim_library_path(library);
    return path && cushim_path_find_folder(path, folder);
}

static bool join(char path[CUSHIM_PATH_SIZE], const char *start, const char *ending)
{
    return (size_t)snprintf(path, CUSHIM_PATH_SIZE, "%s%s", start, ending) < CUSHIM_PATH_SIZE;
}

void cushim_nvrtc_pin_builtins(void *nvrtc, int major, int minor)
{
    char name[64], folder[CUSHIM_PATH_SIZE], path[CUSHIM_PATH_SIZE];
    struct cushim_attempt attempt;
    snprintf(name, sizeof name, "/libnvrtc-builtins.so.%d.%d", major, minor);
    if (find_own_folder(nvrtc, folder) && join(path, folder, name) && cushim_library_check(path, &attempt))
        cushim_library_open(path, CUSHIM_LIBRARY_BIND_NOW, &attempt);
}

static bool has_headers(char folder[CUSHIM_PATH_SIZE], const char *start, const char *ending)
{
    char header[CUSHIM_PATH_SIZE];
    return join(folder, start, ending) && join(header, folder, "/cuda_fp16.h") && access(header, R_OK) == 0;
}

static bool toolkit_has_headers(const char *toolkit, void *folder)
{
    return has_headers(folder, toolkit, "/include");
}

bool cushim_toolkit_find_headers(void *nvrtc, char folder[CUSHIM_PATH_SIZE])
{
    char own[CUSHIM_PATH_SIZE];
    /* As in a toolkit, in Debian's /usr/lib/ARCH, and in the Python packages of CUDA 12. */
    return (find_own_folder(nvrtc, own) &&
            (has_headers(folder, own, "/../include") || has_headers(folder, own, "/../../include") ||
             has_headers(folder, own, "/../../cuda_runtime/include"))) ||
           cushim_toolkit_walk(toolkit_has_headers, folder);
}

/* CUDA 13 has libcu++ and CUB in a subfolder. The Python packages of CUDA 12 have them, and crt/, beside the rest. */
const char *cushim_toolkit_header_endings(const char *folder)
{
    return strstr(folder, "/cuda_runtime/include") ? "/\0/../../cuda_cccl/include\0/../../cuda_nvcc/include\0"
                                                   : "/\0/cccl\0";
}
