#include <pthread.h>

#include "api/stream/graphs.h"

/* Adds @p amount in each of @p steps nodes. */
static cushim_graph *graph_that_adds(unsigned amount, int steps)
{
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    for (int i = 0; i < steps; i++)
        queue_add(amount);
    return end_capture();
}

static void update_and_destroy(cushim_graph *graph, cushim_graph *newer)
{
    assert_ok(cushim_graph_update(graph, newer));
    assert_ok(cushim_graph_destroy(newer));
}

static void assert_instantiations(size_t count)
{
    if (!rig.on_gpu)
        assert_int_equal(cushim_mock_calls("cuGraphInstantiate") + cushim_mock_calls("cuGraphInstantiateWithFlags"),
                         count);
}

static cushim_object give_object(cushim_graph *graph)
{
    cushim_object object = new_object(1);
    assert_ok(cushim_graph_retain_object(graph, object, 1, CUSHIM_OBJECT_MOVE));
    return object;
}

DEFINE_TEST(the_same_shape_is_patched_and_not_built_again)
{
    cushim_graph *graph = graph_that_adds_one();
    assert_graph_adds(graph, 1);
    for (unsigned amount = 2; amount < 6; amount++) {
        update_and_destroy(graph, graph_that_adds(amount, 1));
        assert_graph_adds(graph, amount);
    }
    /* That is so even if the graph holds an object, and the last newer graph is still alive. */
    cushim_graph *kept[] = {graph_that_adds(6, 1), graph_that_adds(7, 1)};
    if (rig.driver_version >= 11030)
        give_object(graph);
    for (unsigned i = 0; i < 4; i++) {
        assert_ok(cushim_graph_update(graph, kept[i % 2]));
        assert_graph_adds(graph, 6 + i % 2);
    }
    assert_instantiations(1);
    assert_ok(cushim_graph_destroy(kept[0]));
    assert_ok(cushim_graph_destroy(kept[1]));
    finish(graph);
    assert_destructions(rig.driver_version >= 11030);
}

DEFINE_TEST(another_shape_works_too)
{
    cushim_graph *graph = graph_that_adds_one();
    for (int steps = 3; steps >= 0; steps--) {
        update_and_destroy(graph, graph_that_adds(10, steps));
        assert_graph_adds(graph, 10 * (unsigned)steps);
    }
    finish(graph);
}

DEFINE_TEST(the_newer_graph_stays_the_callers)
{
    cushim_graph *graph = graph_that_adds_one(), *two = graph_that_adds(2, 1), *three = graph_that_adds(3, 1);
    assert_graph_adds(graph, 1);
    for (int round = 0; round < 3; round++) {
        assert_ok(cushim_graph_update(graph, two));
        assert_graph_adds(graph, 2);
        assert_ok(cushim_graph_update(graph, three));
        assert_graph_adds(graph, 3);
        assert_graph_adds(two, 2);
        assert_graph_adds(three, 3);
    }
    /* A graph that was updated from another does not follow that one's later updates. */
    update_and_destroy(three, two);
    assert_graph_adds(graph, 3);
    assert_ok(cushim_graph_update(graph, graph));
    assert_ok(cushim_graph_destroy(graph));
    assert_graph_adds(three, 2);
    finish(three);
}

static void wait_for_gate(void *gate)
{
    while (!atomic_load((atomic_bool *)gate))
        usleep(100);
}

DEFINE_TEST(a_pending_launch_does_the_old_work)
{
    static atomic_bool gate;
    cushim_graph *graph = graph_that_adds_one(), *newer = graph_that_adds(100, 1);
    assert_graph_adds(graph, 1);
    assert_ok(cushim_stream_call(rig.device, rig.stream, wait_for_gate, &gate));
    assert_ok(cushim_graph_launch(graph, rig.stream));
    cushim_status updated = cushim_graph_update(graph, newer);
    atomic_store(&gate, true);
    assert_ok(updated);
    assert_ok(cushim_graph_launch(graph, rig.stream));
    assert_int_equal(read_word(word, 0), 102);
    assert_ok(cushim_graph_destroy(newer));
    finish(graph);
}

/* Adds through a temporary, which the driver neither clones nor instantiates twice. */
static cushim_graph *graph_with_temporary(cushim_pool *pool, size_t size, unsigned amount)
{
    cushim_buffer *temporary;
    cushim_launch_config config = one_block(1);
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    assert_ok(cushim_buffer_create_async(pool, size, rig.stream, &temporary));
    assert_ok(cushim_buffer_copy(temporary, size - 4, word, 0, 4, rig.stream));
    cushim_address last = cushim_buffer_address(temporary) + size - 4;
    assert_ok(CUSHIM_LAUNCH(find_kernel(module, "add"), &config, last, 1, amount));
    assert_ok(cushim_buffer_copy(word, 0, temporary, size - 4, 4, rig.stream));
    assert_ok(cushim_buffer_destroy_async(temporary, rig.stream));
    return end_capture();
}

DEFINE_TEST(graphs_with_a_pools_temporary_can_be_updated_and_both_launched)
{
    cushim_pool *pool;
    load();
    assert_ok(cushim_pool_create(rig.device, NULL, &pool));
    cushim_graph *graph = graph_with_temporary(pool, 4, 1);
    assert_graph_adds(graph, 1);
    for (unsigned amount = 2; amount < 8; amount++) {
        cushim_graph *newer = graph_with_temporary(pool, amount < 5 ? 4 : (size_t)amount << 20, amount);
        if (amount % 2)
            assert_graph_adds(newer, amount);
        assert_ok(cushim_graph_update(graph, newer));
        assert_graph_adds(graph, amount);
        assert_graph_adds(newer, amount);
        assert_ok(cushim_graph_destroy(newer));
        assert_graph_adds(graph, amount);
    }
    if (rig.driver_version >= 11030) {
        give_object(graph);
        assert_graph_adds(graph, 7);
    }
    finish(graph);
    assert_destructions(rig.driver_version >= 11030);
    assert_ok(cushim_pool_destroy(pool));
}

/* Stores 100 times the blocks in a cluster, plus the dynamic shared memory in KiB. */
static cushim_graph *graph_that_reports(cushim_kernel *report, cushim_launch_config config)
{
    config.grid.x = 4;
    config.block.x = 1;
    config.stream = rig.stream;
    assert_ok(cushim_graph_begin(rig.device, rig.stream));
    assert_ok(CUSHIM_LAUNCH(report, &config, word));
    return end_capture();
}

#define REPORTER(name, directives)                                                                            \
    ".entry " name "(.param .u64 out) " directives " { .reg .u32 r<2>; .reg .u64 a; ld.param.u64 a, [out];\n" \
    "  mov.u32 r0, %cluster_nctaid.x; mov.u32 r1, %dynamic_smem_size; shr.u32 r1, r1, 10;\n"                  \
    "  mad.lo.u32 r0, r0, 100, r1; atom.exch.b32 r0, [a], r0; ret; }\n"

DEFINE_TEST(clusters_shared_memory_and_cooperation_are_updated_too)
{
    static const char ptx[] = ".version 7.8\n.target sm_90\n.address_size 64\n" REPORTER("any", "")
        REPORTER("paired", ".reqnctapercluster 2");
    static const struct {
        const char *kernel;
        cushim_launch_config config;
        unsigned report;
    } steps[] = {
        {"any", {.cluster.x = 2}, 200},
        {"any", {.cluster.x = 4}, 400},
        {"any", {.cluster.x = 4, .shared_bytes = 1 << 10}, 401},
        {"any", {.shared_bytes = 1 << 10}, 101},
        {"any", {.shared_bytes = 64 << 10}, 164},
        {"paired", {.flags = 0}, 200},
        {"any", {.flags = 0}, 100},
        {"any", {.flags = CUSHIM_LAUNCH_COOPERATIVE}, 100},
    };
    needs_feature(CUSHIM_FEATURE_CLUSTER_LAUNCH);
    cushim_module *reporter;
    cushim_graph *graph = graph_that_adds_one();
    assert_graph_adds(graph, 1);
    assert_ok(cushim_module_load(rig.device, ptx, sizeof ptx, &reporter));
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        update_and_destroy(graph, graph_that_reports(find_kernel(reporter, steps[i].kernel), steps[i].config));
        assert_ok(cushim_graph_launch(graph, rig.stream));
        assert_int_equal(read_word(word, 0), steps[i].report);
    }
    finish(graph);
    assert_ok(cushim_module_destroy(reporter));
}

DEFINE_TEST(the_newer_graphs_objects_live_as_long_as_its_work)
{
    needs_driver(11030);
    cushim_graph *graph = graph_that_adds_one(), *newer = graph_that_adds(2, 1);
    assert_graph_adds(graph, 1);
    give_object(newer);
    cushim_object released = give_object(newer);
    assert_ok(cushim_graph_update(graph, newer));
    assert_ok(cushim_graph_release_object(newer, released, 1));
    assert_ok(cushim_graph_destroy(newer));
    assert_graph_adds(graph, 2);
    assert_destructions(0);
    update_and_destroy(graph, graph_that_adds(3, 1));
    assert_destructions(2);
    finish(graph);
}

DEFINE_TEST(what_a_newer_graph_releases_goes_once_no_other_needs_it)
{
    needs_driver(11030);
    cushim_graph *graph = graph_that_adds_one(), *newer = graph_that_adds(2, 1);
    cushim_object early = give_object(newer);
    assert_ok(cushim_graph_update(graph, newer));
    cushim_object late = give_object(newer);
    assert_graph_adds(graph, 2);
    assert_ok(cushim_graph_release_object(newer, early, 1));
    assert_ok(cushim_graph_release_object(newer, late, 1));
    assert_destructions(1);
    assert_ok(cushim_graph_destroy(graph));
    assert_destructions(2);
    finish(newer);
}

DEFINE_TEST(a_change_of_objects_does_not_let_two_launches_overlap)
{
    needs_driver(11030);
    static atomic_bool gate;
    cushim_stream other;
    cushim_graph *graph = graph_that_adds_one(), *newer = graph_that_adds(2, 1);
    give_object(graph);
    assert_graph_adds(newer, 2);
    assert_ok(cushim_stream_create(rig.device, NULL, &other));
    assert_ok(cushim_stream_call(rig.device, rig.stream, wait_for_gate, &gate));
    cushim_status status = cushim_graph_launch(newer, rig.stream) || cushim_graph_update(graph, newer) ||
                           cushim_graph_launch(graph, other);
    cushim_status waited = cushim_stream_sync(rig.device, other, 50);
    atomic_store(&gate, true);
    assert_ok(status);
    assert_int_equal(waited, CUSHIM_ERROR_TIMEOUT);
    assert_ok(cushim_stream_sync(rig.device, other, CUSHIM_FOREVER));
    assert_int_equal(read_word(word, 0), 6);
    assert_ok(cushim_stream_destroy(rig.device, other));
    assert_ok(cushim_graph_destroy(newer));
    finish(graph);
    assert_destructions(1);
}

DEFINE_TEST(a_graph_keeps_its_own_objects_and_takes_them_when_it_goes)
{
    needs_driver(11030);
    cushim_graph *graph = graph_that_adds_one(), *two = graph_that_adds(2, 1), *three = graph_that_adds(3, 1);
    cushim_object first = give_object(graph);
    assert_graph_adds(graph, 1);
    assert_graph_adds(two, 2);
    assert_ok(cushim_graph_update(graph, two));
    give_object(graph);
    assert_graph_adds(graph, 2);
    assert_ok(cushim_graph_update(graph, three));
    assert_graph_adds(graph, 3);
    assert_destructions(0);
    assert_refused(cushim_graph_release_object(three, first, 1), "the graph holds 0");
    assert_ok(cushim_graph_release_object(graph, first, 1));
    assert_destructions(1);
    assert_graph_adds(graph, 3);
    assert_ok(cushim_graph_destroy(graph));
    assert_destructions(2);
    assert_graph_adds(three, 3);
    assert_ok(cushim_graph_destroy(two));
    finish(three);
}

static void *update_and_launch(void *data)
{
    cushim_graph **pair = data;
    cushim_stream stream = NULL;
    cushim_status status = cushim_stream_create(rig.device, NULL, &stream);
    for (int i = 0; i < 100 && !status; i++)
        status = cushim_graph_update(pair[0], pair[1 + i % 2]) || cushim_graph_launch(pair[0], stream) ||
                 !cushim_graph_native(pair[1]);
    status = status || cushim_stream_sync(rig.device, stream, CUSHIM_FOREVER);
    return cushim_stream_destroy(rig.device, stream) || status ? data : NULL;
}

DEFINE_TEST(threads_may_update_two_graphs_from_each_other)
{
    cushim_graph *one = graph_that_adds_one(), *other = graph_that_adds(1, 1);
    cushim_graph *roles[2][3] = {{one, other, graph_that_adds(1, 1)}, {other, one, graph_that_adds(1, 1)}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, update_and_launch, roles[i]), 0);
    for (int i = 0; i < 2; i++) {
        void *failed;
        assert_int_equal(pthread_join(threads[i], &failed), 0);
        assert_null(failed);
        assert_ok(cushim_graph_destroy(roles[i][2]));
    }
    assert_int_equal(read_word(word, 0), 200);
    assert_ok(cushim_graph_destroy(other));
    finish(one);
}

DEFINE_TEST(null_and_another_contexts_graph_are_refused)
{
    cushim_graph *graph = graph_that_adds_one(), *foreign;
    assert_refused(cushim_graph_update(NULL, graph), "the graph is NULL");
    assert_refused(cushim_graph_update(graph, NULL), "the newer graph is NULL");
    if (cushim_device_count() > 1) {
        cushim_device *second;
        assert_ok(cushim_device_open(1, &second));
        assert_ok(cushim_graph_begin(second, CUSHIM_STREAM_PER_THREAD));
        assert_ok(cushim_graph_end(second, CUSHIM_STREAM_PER_THREAD, &foreign));
        assert_refused(cushim_graph_update(graph, foreign), "different contexts");
        assert_ok(cushim_graph_destroy(foreign));
        assert_ok(cushim_device_close(second));
    }
    assert_graph_adds(graph, 1);
    finish(graph);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(the_same_shape_is_patched_and_not_built_again),
        TEST(another_shape_works_too),
        TEST(the_newer_graph_stays_the_callers),
        TEST(a_pending_launch_does_the_old_work),
        TEST(graphs_with_a_pools_temporary_can_be_updated_and_both_launched),
        TEST(clusters_shared_memory_and_cooperation_are_updated_too),
        TEST(the_newer_graphs_objects_live_as_long_as_its_work),
        TEST(what_a_newer_graph_releases_goes_once_no_other_needs_it),
        TEST(a_change_of_objects_does_not_let_two_launches_overlap),
        TEST(a_graph_keeps_its_own_objects_and_takes_them_when_it_goes),
        TEST(threads_may_update_two_graphs_from_each_other),
        TEST(null_and_another_contexts_graph_are_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
