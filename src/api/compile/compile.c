/* Compiling source with NVRTC, into code that this driver loads. */
#include <stdio.h>

#include "api/compile/options.h"
#include "api/kernel/module.h"
#include "image/encoding.h"
#include "os/text.h"
#include "os/thread.h"

enum {
    /* What is left of a message for the compiler's log. */
    LONGEST_LOG = 3500
};

struct job {
    const char *call;
    cushim_device *device;
    unsigned gpu_arch;
    struct cushim_nvrtc nvrtc;
    struct cushim_compile_options *options;
    nvrtc_program program;
};

struct bytes {
    char *data;
    size_t size;
};

static cushim_status checked(const struct job *job, const char *step, int result)
{
    if (result == NVRTC_OK)
        return CUSHIM_OK;
    cushim_status status = result == NVRTC_BAD_SOURCE || result == NVRTC_BAD_OPTION ? CUSHIM_ERROR_ARGUMENT
                           : result == NVRTC_NO_MEMORY                              ? CUSHIM_ERROR_SYSTEM
                                                                                    : CUSHIM_ERROR_NO_COMPILER;
    cushim_fail(job->call, status, "NVRTC %d.%d gave %s while %s", job->nvrtc.major, job->nvrtc.minor,
                job->nvrtc.result_name(result), step);
    return status;
}

/* The bytes are followed by a NUL, and the caller frees them even after a failure. */
static int fetch(const struct job *job, struct cushim_nvrtc_output output, struct bytes *bytes)
{
    *bytes = (struct bytes){0};
    int result = output.size(job->program, &bytes->size);
    if (result == NVRTC_OK && !(bytes->data = calloc(1, bytes->size + 1)))
        return NVRTC_NO_MEMORY;
    return result == NVRTC_OK && bytes->size != 0 ? output.get(job->program, bytes->data) : result;
}

/* In a long log, warnings must not push the first error out of the message. */
static const char *worth_showing(const char *log)
{
    const char *start = strlen(log) > LONGEST_LOG ? strstr(log, "error: ") : NULL;
    while (start && start > log && start[-1] != '\n')
        start--;
    return start ? start : log;
}

static void append_log(const struct job *job)
{
    struct bytes log;
    if (fetch(job, job->nvrtc.log, &log) == NVRTC_OK && *log.data) {
        if (job->options->header_count == 0 && strstr(log.data, "open source file"))
            cushim_fail_append(" (the toolkit's headers were not found: set CUDA_HOME, or pass -I)");
        for (size_t end = strlen(log.data); end > 0 && log.data[end - 1] == '\n';)
            log.data[--end] = '\0';
        cushim_fail_append(":\n%s", worth_showing(log.data));
    }
    free(log.data);
}

/* A driver loads the cubins of any release of its own major version or an older one. */
static bool driver_reads_cubins(const struct job *job)
{
    return job->device->driver_version == 0 || job->nvrtc.major <= job->device->driver_version / 1000;
}

/* PTX is marked with its compiler's version, which an older driver refuses unread. Marked with the driver's own, it
 * loads unless it uses an instruction that the driver lacks, and the driver's log then names that. */
static void mark_for_driver(const struct job *job, struct bytes ptx)
{
    cushim_code_target target;
    int driver = job->device->driver_version;
    unsigned newest = cushim_ptx_newest_version(driver);
    char *directive = strstr(ptx.data, "\n.version ");
    if (!directive || newest == 0 || job->nvrtc.major * 1000 + job->nvrtc.minor * 10 <= driver ||
        !cushim_code_read_target(ptx.data, ptx.size, &target) || target.ptx_version <= newest)
        return;
    char *number = directive + strlen("\n.version "), lower[32];
    size_t room = strcspn(number, "\n");
    size_t length = (size_t)snprintf(lower, sizeof lower, "%u.%u", newest / 10, newest % 10);
    if (length <= room)
        memcpy(memset(number, ' ', room), lower, length);
}

static bool is_usable(const struct job *job, struct bytes cubin)
{
    cushim_code_target target;
    return driver_reads_cubins(job) && cubin.size != 0 && cushim_code_read_target(cubin.data, cubin.size, &target) &&
           cushim_code_runs_on(CUSHIM_CODE_CUBIN, &target, job->gpu_arch);
}

static cushim_status load_result(const struct job *job, cushim_module **module)
{
    struct bytes code;
    cushim_status status = checked(job, "giving the cubin", fetch(job, job->nvrtc.cubin, &code));
    if (status == CUSHIM_OK && !is_usable(job, code)) {
        free(code.data);
        status = checked(job, "giving the PTX", fetch(job, job->nvrtc.ptx, &code));
        if (status == CUSHIM_OK && !*code.data)
            status =
                cushim_fail(job->call, CUSHIM_ERROR_ARGUMENT,
                            "with these options NVRTC makes neither a cubin nor PTX: leave out -dlto and -optix-ir");
        if (status == CUSHIM_OK)
            mark_for_driver(job, code);
    }
    if (status == CUSHIM_OK)
        status = cushim_module_from_image(job->call, job->device, code.data, code.size, NULL, module);
    free(code.data);
    return status;
}

static cushim_status compile_and_load(struct job *job, const char *source, cushim_module **module)
{
    cushim_status status =
        checked(job, "taking the source", job->nvrtc.create(&job->program, source, "source.cu", 0, NULL, NULL));
    if (status != CUSHIM_OK)
        return status;
    status = checked(job, "compiling", job->nvrtc.compile(job->program, job->options->count, job->options->list));
    if (status == CUSHIM_OK)
        status = load_result(job, module);
    else
        append_log(job);
    job->nvrtc.destroy(&job->program);
    return status;
}

static cushim_status ask_for_arch(struct job *job)
{
    int major = 0, minor = 0;
    CUdevice gpu = job->device->gpu;
    cushim_status status =
        CUSHIM_CALL(job->call, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu);
    if (status == CUSHIM_OK)
        status =
            CUSHIM_CALL(job->call, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu);
    job->gpu_arch = (unsigned)(major * 10 + minor);
    return status;
}

cushim_status cushim_module_compile(cushim_device *device, const char *source, const char *const *options,
                                    cushim_module **module)
{
    if (!module)
        return cushim_fail_null(__func__, "the output");
    *module = NULL;
    if (!device || !source)
        return cushim_fail_null(__func__, device ? "the source" : "the device");
    /* NVRTC takes a byte-order mark for a stray character. */
    text_encoding encoding = cushim_code_encoding((const unsigned char *)source, strnlen(source, 3));
    if (encoding.width != 1)
        return cushim_fail(__func__, CUSHIM_ERROR_ARGUMENT, "the source is UTF-16: save it as UTF-8");

    struct job job = {.call = __func__, .device = device};
    int cancellation = cushim_cancellation_off();
    cushim_status status = cushim_check_not_forked(__func__);
    if (status == CUSHIM_OK)
        status = ask_for_arch(&job);
    if (status == CUSHIM_OK)
        status = cushim_nvrtc_find(__func__, job.gpu_arch, &job.nvrtc);
    if (status == CUSHIM_OK)
        status = cushim_compile_options(__func__, &job.nvrtc, options,
                                        driver_reads_cubins(&job) && job.nvrtc.arch == job.gpu_arch, &job.options);
    if (status == CUSHIM_OK)
        status = compile_and_load(&job, source + encoding.mark, module);
    free(job.options);
    cushim_cancellation_restore(cancellation);
    return status;
}
