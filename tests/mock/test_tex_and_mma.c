/* What is reported when a kernel misuses a texture, a surface or a matrix instruction. */
#include "running.h"

#define FETCH "tex.2d.v4.f32.f32 {r0, r1, r2, r3}, [a, {0f40f00000, 0f40f00000}];"

/* Queues one warp of this code, with @p argument in register a and the thread's number in t. */
static void start_code(const char *code, uint64_t argument)
{
    char ptx[1024];
    snprintf(ptx, sizeof ptx,
             ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 given) {\n"
             ".reg .b64 a, b; .reg .b32 t, r<8>; .shared .align 16 .b8 tile[128];\n"
             "ld.param.u64 a, [given]; mov.u32 t, %%tid.x;\n%s\nret; }\n",
             code);
    OK(cuLaunchKernel(kernel_in(ptx, "k"), 1, 1, 1, 32, 1, 1, 0, NULL, (void *[]){&argument}, NULL));
}

static void assert_runs(const char *code, uint64_t argument)
{
    start_code(code, argument);
    assert_string_equal(report_with(CUDA_SUCCESS), "");
}

static void assert_faults(const char *code, uint64_t argument, CUresult result, const char *words)
{
    start_code(code, argument);
    assert_contains(report_with(result), words);
}

static CUDA_RESOURCE_DESC new_array(void)
{
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
    OK(cuArrayCreate(&resource.res.array.hArray, &(CUDA_ARRAY_DESCRIPTOR){8, 8, CU_AD_FORMAT_FLOAT, 1}));
    return resource;
}

static CUtexObject texture_of(CUDA_RESOURCE_DESC resource)
{
    CUtexObject texture;
    OK(cuTexObjectCreate(&texture, &resource, &(CUDA_TEXTURE_DESC){0}, NULL));
    return texture;
}

/* It takes up 256 bytes. */
static CUtexObject texture_at(CUdeviceptr memory)
{
    return texture_of((CUDA_RESOURCE_DESC){.resType = CU_RESOURCE_TYPE_PITCH2D,
                                           .res.pitch2D = {memory, CU_AD_FORMAT_FLOAT, 1, 8, 8, 32}});
}

static CUsurfObject surface_on_a_fresh_mock(void)
{
    start_with("");
    CUDA_RESOURCE_DESC resource = new_array();
    CUsurfObject surface;
    OK(cuSurfObjectCreate(&surface, &resource));
    return surface;
}

static void a_handle_that_names_no_texture_is_a_fault(void **state)
{
    (void)state;
    start_with("");
    CUtexObject texture = texture_of(new_array());
    assert_runs(FETCH, texture);
    OK(cuTexObjectDestroy(texture));
    assert_faults(FETCH, texture, CUDA_ERROR_ILLEGAL_ADDRESS, "was never made or has been destroyed");
    assert_faults(FETCH, surface_on_a_fresh_mock(), CUDA_ERROR_ILLEGAL_ADDRESS, "uses texture object");
    start_with("");
    assert_faults("suq.width.b32 r0, [a];", 0, CUDA_ERROR_ILLEGAL_ADDRESS, "uses surface object 0x0,");
}

static void a_destroyed_texture_serves_only_the_kernels_that_were_already_queued(void **state)
{
    (void)state;
    start_with("");
    CUtexObject texture = texture_of(new_array());
    start_code(FETCH, texture);
    OK(cuTexObjectDestroy(texture));
    assert_int_equal(cuTexObjectDestroy(texture), CUDA_ERROR_INVALID_VALUE);
    assert_string_equal(report_with(CUDA_SUCCESS), "");
    assert_faults(FETCH, texture, CUDA_ERROR_ILLEGAL_ADDRESS, "was never made or has been destroyed");
}

static void note_width(const cushim_mock_launch *launch, void *width)
{
    *(size_t *)width = (*(const cushim_mock_surface *const *)launch->args[0])->width;
}

static void a_body_can_still_read_a_surface_that_was_destroyed_before_it_ran(void **state)
{
    (void)state;
    size_t width = 0;
    CUsurfObject surface = surface_on_a_fresh_mock();
    cushim_mock_kernel("k", note_width, &width);
    start_code("", surface);
    size_t leaks = cushim_mock_leaks();
    OK(cuSurfObjectDestroy(surface));
    assert_int_equal(cushim_mock_leaks(), leaks - 1);
    OK(cuCtxSynchronize());
    assert_int_equal(width, 8);
}

static void each_lane_may_name_its_own_texture(void **state)
{
    (void)state;
    start_with("");
    assert_faults("div.u32 t, t, 31; mad.wide.u32 a, t, 1, a;" FETCH, texture_of(new_array()),
                  CUDA_ERROR_ILLEGAL_ADDRESS, "thread (31,0,0)");
}

static void a_texture_that_has_lost_its_memory_is_a_fault(void **state)
{
    (void)state;
    start_with("");
    CUDA_RESOURCE_DESC resource = new_array();
    CUtexObject texture = texture_of(resource);
    OK(cuArrayDestroy(resource.res.array.hArray));
    assert_faults(FETCH, texture, CUDA_ERROR_ILLEGAL_ADDRESS, "whose array has been destroyed");

    start_with("");
    CUdeviceptr memory = zeroed(256);
    texture = texture_at(memory);
    assert_runs(FETCH, texture);
    OK(cuMemFree(memory));
    assert_faults(FETCH, texture, CUDA_ERROR_ILLEGAL_ADDRESS, "freed");
}

static void a_textures_memory_is_checked_like_any_other(void **state)
{
    (void)state;
    start_with("");
    assert_faults(FETCH, texture_at(zeroed(255)), CUDA_ERROR_ILLEGAL_ADDRESS, "offset 252 of the 255 bytes");
    start_with("strict=1");
    assert_faults(FETCH, texture_at(unwritten(256)), CUDA_ERROR_LAUNCH_FAILED, "written");
}

static void a_surface_traps_outside_and_when_misaligned(void **state)
{
    (void)state;
    assert_runs("sust.b.2d.b32.trap [a, {28, 7}], {t};", surface_on_a_fresh_mock());
    assert_faults("sust.b.2d.b32.trap [a, {32, 7}], {t};", surface_on_a_fresh_mock(), CUDA_ERROR_ILLEGAL_ADDRESS,
                  "writes 4 bytes at byte 32 of row 7, slice 0, outside a 2D surface of 32 bytes by 8 by 1");
    assert_faults("suld.b.2d.b32.trap {t}, [a, {0, -1}];", surface_on_a_fresh_mock(), CUDA_ERROR_ILLEGAL_ADDRESS,
                  "of row -1");
    assert_faults("suld.b.2d.b32.zero {t}, [a, {2, 0}];", surface_on_a_fresh_mock(), CUDA_ERROR_MISALIGNED_ADDRESS,
                  "misaligned");
}

static void matrix_accesses_are_checked(void **state)
{
    (void)state;
    static const char load[] = "wmma.load.a.sync.aligned.row.m16n16k16.f16 {r0, r1, r2, r3, r4, r5, r6, r7}, [a], 16;";
    start_with("");
    assert_runs(load, zeroed(512));
    assert_faults(load, zeroed(511), CUDA_ERROR_ILLEGAL_ADDRESS, "of the 511 bytes");
    start_with("");
    assert_faults("mov.u64 b, tile; mad.wide.u32 b, t, 8, b; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [b];", 0,
                  CUDA_ERROR_MISALIGNED_ADDRESS, "thread (1,0,0)");
}

static void a_form_that_no_gpu_has_cannot_run(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "mma.sync.aligned.m16n8k256.row.col.f32.f16.f16.f32 {r0, r1, r2, r3}, {r0}, {r0}, {r0, r1, r2, r3};",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r0, r1, r2, r3}, {r0}, {r0}, {r0, r1, r2, r3};",
        "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r0, r1}, {r0, r1}, {r0, r1}, {r0, r1}, t, 4;",
        "wmma.load.c.sync.aligned.row.m16n8k256.f64 {a, b}, [a];",
        "tex.3d.v4.f32.f32 {r0, r1, r2, r3}, [a, {t}];",
        "suld.b.1d.v4.b32.trap {r0}, [a, {t}];",
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        start_with("");
        begin_capture(STDERR_FILENO);
        start_code(forms[i], 0);
        CUresult result = cuCtxSynchronize();
        assert_contains(end_capture(), "cannot run");
        OK(result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handle_that_names_no_texture_is_a_fault),
        cmocka_unit_test(a_destroyed_texture_serves_only_the_kernels_that_were_already_queued),
        cmocka_unit_test(a_body_can_still_read_a_surface_that_was_destroyed_before_it_ran),
        cmocka_unit_test(each_lane_may_name_its_own_texture),
        cmocka_unit_test(a_texture_that_has_lost_its_memory_is_a_fault),
        cmocka_unit_test(a_textures_memory_is_checked_like_any_other),
        cmocka_unit_test(a_surface_traps_outside_and_when_misaligned),
        cmocka_unit_test(matrix_accesses_are_checked),
        cmocka_unit_test(a_form_that_no_gpu_has_cannot_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
