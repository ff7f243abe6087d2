conformance_cases = files(
  'cases/array.c',
  'cases/capture.c',
  'cases/capture_mistakes.c',
  'cases/capture_rules.c',
  'cases/clusters.c',
  'cases/context.c',
  'cases/copy.c',
  'cases/copy_nodes.c',
  'cases/copy_pitched.c',
  'cases/descriptor.c',
  'cases/device.c',
  'cases/device_memory.c',
  'cases/device_use.c',
  'cases/event.c',
  'cases/function.c',
  'cases/graph.c',
  'cases/graph_editing.c',
  'cases/graph_launch.c',
  'cases/graph_use.c',
  'cases/green.c',
  'cases/host_memory.c',
  'cases/init.c',
  'cases/ipc.c',
  'cases/kernel_edges.c',
  'cases/kernel_use.c',
  'cases/launch.c',
  'cases/library.c',
  'cases/lifetime.c',
  'cases/location_use.c',
  'cases/managed.c',
  'cases/mapping_edges.c',
  'cases/memory_edges.c',
  'cases/memory_use.c',
  'cases/memset.c',
  'cases/mistakes.c',
  'cases/module.c',
  'cases/ordering.c',
  'cases/pointer.c',
  'cases/pool.c',
  'cases/primary_context.c',
  'cases/ptx.c',
  'cases/sharing_use.c',
  'cases/since_12_4.c',
  'cases/since_13_0.c',
  'cases/situation.c',
  'cases/stream.c',
  'cases/stream_use.c',
  'cases/transfer_use.c',
  'cases/user_object.c',
  'cases/virtual_memory.c',
)

conformance = executable(
  'conformance',
  conformance_cases,
  'everyday_calls.c',
  'kernels.c',
  'main.c',
  'observe.c',
  'recording.c',
  'scene_memory.c',
  'scene_processes.c',
  'scene_work.c',
  'workers.c',
  c_args: '-DFIXTURE_FOLDER="@0@"'.format(meson.project_source_root() / 'tests/image/fixtures'),
  include_directories: '..',
  dependencies: [cushim_dropin_dep, system_deps],
)
conformance_answers = files('answers.txt')
conformance_bodies = shared_module('conformance-bodies', 'bodies.c', dependencies: internal_dep, name_prefix: '')

excepted = []
if meson.is_cross_build() or get_option('b_sanitize').contains('thread')
  # This takes a terabyte of addresses. qemu-user spends gigabytes on their page table, and ThreadSanitizer's layout
  # has a gap that large only by chance.
  excepted += 'mapping_edges/reserving_more_than_the_device_has'
endif
if cc.get_define('CUDA_VERSION', prefix: '#include <cuda.h>', dependencies: cuda_headers_dep) != '13000'
  # The mock knows the codes of the headers that built it, and these list the codes of 13.0.
  excepted += [
    'device_use/names_of_rare_errors',
    'init/names_of_general_errors',
    'init/names_of_resource_and_launch_errors',
    'init/names_of_system_and_capture_errors',
  ]
endif
test(
  'conformance-on-the-mock',
  conformance,
  args: ['--jobs', '4', '--except=' + ','.join(excepted), conformance_answers],
  env: {
    'CUSHIM_DRIVER': mock_driver.full_path(),
    # As the recorded driver, even where newer headers make the mock a newer one.
    'CUSHIM_MOCK': 'version=13000,kernels=' + conformance_bodies.full_path(),
    # A case ends with _exit, so the exit handler that joins the mock's threads does not run.
    'TSAN_OPTIONS': 'report_thread_leaks=0',
  },
  depends: [mock_driver, conformance_bodies],
  suite: 'conformance',
  timeout: 600,
)

test(
  'conformance-on-a-gpu',
  conformance,
  args: ['--jobs', '12', '--batch', '40', conformance_answers],
  suite: 'gpu',
  is_parallel: false,
  timeout: 900,
)

if not meson.is_cross_build()
  scripted_driver = shared_module('scripted-driver', 'scripted_driver.c', dependencies: cuda_headers_dep)
  test('conformance-runner', python, args: [files('test_runner.py'), conformance, scripted_driver], suite: 'conformance')
endif
