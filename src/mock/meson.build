subdir('code')

mock_sources = files(
  'base/caller.c',
  'base/descriptor.c',
  'base/list.c',
  'base/log.c',
  'base/object.c',
  'base/thread.c',
  'code/body.c',
  'code/compile.c',
  'code/function.c',
  'code/launch.c',
  'code/library.c',
  'code/module.c',
  'code/occupancy.c',
  'control/call_names.c',
  'control/calls.c',
  'control/entries.c',
  'control/init.c',
  'control/settings.c',
  'control/state.c',
  'device/attribute.c',
  'device/context.c',
  'device/device.c',
  'device/green.c',
  'device/limit.c',
  'graph/capture.c',
  'graph/executable.c',
  'graph/graph.c',
  'graph/node.c',
  'graph/node_query.c',
  'graph/user_object.c',
  'graph/uses.c',
  'memory/array.c',
  'memory/copy.c',
  'memory/fill.c',
  'memory/heap.c',
  'memory/managed.c',
  'memory/memory.c',
  'memory/pointer.c',
  'memory/pool.c',
  'memory/pooled.c',
  'memory/ram.c',
  'memory/span.c',
  'memory/stream_value.c',
  'memory/virtual.c',
  'queue/event.c',
  'queue/queue.c',
  'queue/stream.c',
  'queue/work.c',
  'share/external.c',
  'share/import.c',
  'share/ipc.c',
)

mock_pairings = custom_target(
  input: [generated_headers[0], mock_sources],
  output: 'implemented.h',
  command: [python, '-B', files('generate.py'), '@OUTPUT@', '@INPUT@'],
)

# The mock defines no cu* name except in libcuda.so.1, so it links beside the drop-in.
cushim_mock_static = static_library(
  'cushim-mock',
  mock_sources,
  mock_pairings,
  mock_os_sources,
  index_sources,
  image_sources,
  ptx_sources,
  zstd_sources,
  c_args: '-Wno-deprecated-declarations',
  dependencies: [internal_dep, zstd_dep],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  install: true,
)

# It is never unloaded, since it has threads and an exit handler. Bound to itself, it never re-enters a preloaded wrapper.
mock_library_settings = {
  'link_whole': cushim_mock_static,
  'dependencies': internal_dep,
  'gnu_symbol_visibility': 'hidden',
  'link_args': ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  'install': true,
}
cushim_mock_shared = shared_library(
  'cushim-mock',
  version: meson.project_version(),
  soversion: 0,
  kwargs: mock_library_settings,
)
subdir('driver')

cushim_mock_shared_dep = declare_dependency(link_with: cushim_mock_shared, kwargs: public_settings)
cushim_mock_static_dep = declare_dependency(
  link_with: cushim_mock_static,
  # This is how a libcuda.so.1 that the program loads finds the program's copy of the mock.
  link_args: '-Wl,--export-dynamic-symbol=cushim_mock_all_symbols',
  dependencies: system_deps,
  kwargs: public_settings,
)
cushim_mock_dep = get_option('default_library') == 'static' ? cushim_mock_static_dep : cushim_mock_shared_dep
