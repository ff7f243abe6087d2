subdir('code')

mock_sources = files(
  'array.c',
  'attribute.c',
  'body.c',
  'call_names.c',
  'caller.c',
  'calls.c',
  'capture.c',
  'compile.c',
  'context.c',
  'copy.c',
  'descriptor.c',
  'device.c',
  'entries.c',
  'event.c',
  'executable.c',
  'external.c',
  'fill.c',
  'function.c',
  'graph.c',
  'green.c',
  'heap.c',
  'import.c',
  'init.c',
  'ipc.c',
  'launch.c',
  'library.c',
  'limit.c',
  'list.c',
  'log.c',
  'managed.c',
  'memory.c',
  'module.c',
  'node.c',
  'node_query.c',
  'object.c',
  'occupancy.c',
  'pointer.c',
  'pool.c',
  'pooled.c',
  'queue.c',
  'ram.c',
  'ram_linux.c',
  'settings.c',
  'span.c',
  'state.c',
  'stream.c',
  'stream_value.c',
  'thread.c',
  'trap.c',
  'user_object.c',
  'uses.c',
  'virtual.c',
  'work.c',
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
