/* Compiling with the host's own NVRTC. On a mock of an older driver, that is newer than the driver. */
#include <stdio.h>
#include <stdlib.h>

#include "api/kernels.h"

#define KERNEL(expression) "extern \"C\" __global__ void k(unsigned *out) { *out = " expression "; }\n"
#define OPTIONS(...)      \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }

/* Skips the test on a host that has no NVRTC. */
static cushim_status compile(const char *source, const char *const *options, cushim_module **module)
{
    /* The mock is an sm_90 GPU, whose code no older driver reads. */
    needs_driver(11080);
    cushim_status status = cushim_module_compile(rig.device, source, options, module);
    if (status == CUSHIM_ERROR_NO_COMPILER && strstr(cushim_error_message(), "found no NVRTC"))
        skip();
    return status;
}

static unsigned result_of(const char *source, const char *const *options)
{
    cushim_module *module;
    assert_ok(compile(source, options, &module));
    cushim_buffer *out = zeroed_buffer(CUSHIM_MEMORY_DEVICE, 4);
    cushim_launch_config config = one_block(1);
    assert_refused(CUSHIM_LAUNCH(find_kernel(module, "k"), &config, 1), "takes 8 bytes as argument 1");
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, "k"), &config, out));
    unsigned result = read_word(out, 0);
    assert_ok(cushim_buffer_destroy(out));
    assert_ok(cushim_module_destroy(module));
    return result;
}

static cushim_status refusal_of(const char *source, const char *const *options)
{
    cushim_module *module = (cushim_module *)&module;
    cushim_status status = compile(source, options, &module);
    assert_null(module);
    return status;
}

DEFINE_TEST(source_is_compiled_for_this_gpu_with_the_users_options)
{
    assert_int_equal(result_of(KERNEL("WIDTH"), OPTIONS("-DWIDTH=6 * 7", "--use_fast_math")), 42);
    cushim_device_info gpu;
    assert_ok(cushim_device_describe(0, &gpu));
    assert_int_equal(result_of(KERNEL("__CUDA_ARCH__"), NULL), gpu.major * 100 + gpu.minor * 10);
    assert_int_equal(result_of(KERNEL("3"), OPTIONS("-G")), 3);
}

DEFINE_TEST(the_users_architecture_wins_even_if_its_cubin_does_not_run_here)
{
    assert_int_equal(result_of(KERNEL("__CUDA_ARCH__"), OPTIONS("-arch=sm_75")), 750);
    assert_int_equal(result_of(KERNEL("__CUDA_ARCH__"), OPTIONS("--gpu-architecture", "compute_80")), 800);
}

DEFINE_TEST(the_toolkits_headers_are_found)
{
    assert_int_equal(result_of("#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n" KERNEL(
                                   "(cuda::std::uint32_t)__half2float(__hadd(__float2half(2), __float2half(3)))"),
                               NULL),
                     5);
}

DEFINE_TEST(source_as_an_editor_saves_it_is_compiled)
{
    assert_int_equal(result_of("\xef\xbb\xbf// caf\xc3\xa9 \xe9\r\n#define NINE \\\r\n  9\r\n" KERNEL("NINE"), NULL),
                     9);
    assert_refused(refusal_of("\xff\xfe/", NULL), "UTF-16");
}

DEFINE_TEST(an_error_comes_with_the_compilers_log)
{
    assert_refused(refusal_of("\n" KERNEL("missing"), NULL),
                   "source.cu(2): error: identifier \"missing\" is undefined");
    assert_refused(refusal_of(KERNEL("1"), OPTIONS("--100%s")), "--100%s");
    assert_refused(refusal_of(KERNEL("1"), OPTIONS("-dlto")), "-dlto");
}

DEFINE_TEST(warnings_do_not_push_the_error_out_of_the_message)
{
    static char source[20000];
    char *end = source;
    for (int i = 0; i < 200; i++)
        end += sprintf(end, "#warning the warning with number %d\n", i);
    sprintf(end, "%s", KERNEL("missing"));
    assert_refused(refusal_of(source, NULL), "\"missing\" is undefined");
}

DEFINE_TEST(compiling_during_a_capture_leaves_it_intact)
{
    cushim_module *module;
    assert_ok(compile("", NULL, &module));
    assert_ok(cushim_module_destroy(module));
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    assert_ok(compile(KERNEL("1"), NULL, &module));
    assert_ok(cushim_graph_end(rig.device, rig.stream, NULL));
    assert_ok(cushim_module_destroy(module));
}

DEFINE_TEST(null_is_refused)
{
    cushim_module *module;
    assert_refused(cushim_module_compile(rig.device, NULL, NULL, &module), "the source is NULL");
    assert_refused(cushim_module_compile(NULL, "", NULL, &module), "the device is NULL");
    assert_refused(cushim_module_compile(rig.device, "", NULL, NULL), "the output is NULL");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(source_is_compiled_for_this_gpu_with_the_users_options),
        TEST(the_users_architecture_wins_even_if_its_cubin_does_not_run_here),
        TEST(the_toolkits_headers_are_found),
        TEST(source_as_an_editor_saves_it_is_compiled),
        TEST(an_error_comes_with_the_compilers_log),
        TEST(warnings_do_not_push_the_error_out_of_the_message),
        TEST(compiling_during_a_capture_leaves_it_intact),
        TEST(null_is_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
