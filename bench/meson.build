# Programs that link this record only its soname. So they use a driver that is already loaded, or one on the library path.
instant_driver = shared_module('instant_driver', 'instant_driver.c', dependencies: internal_dep, link_args: '-Wl,-soname,libcuda.so.1')
lcuda = {'dependencies': cuda_headers_dep, 'link_args': [instant_driver.full_path()], 'link_depends': instant_driver}
dropin = {'dependencies': cushim_dropin_dep}

compare = static_library('compare', 'compare.c')
scene = static_library('scene', 'scene.c', include_directories: public_include, dependencies: cuda_headers_dep)
on_a_gpu = {'include_directories': '../tests', 'link_with': [scene, compare], 'dependencies': cushim_dropin_dep}

foreach name : ['bench_api', 'bench_calls', 'bench_copies', 'bench_first_call', 'bench_first_export', 'bench_ipc', 'bench_launch', 'bench_parts', 'bench_pools', 'bench_wait', 'repeat_launches']
  executable(name, name + '.c', kwargs: on_a_gpu)
endforeach
foreach name : ['bench_growth', 'bench_mock']
  executable(name, name + '.c', include_directories: '../tests', link_with: [scene, compare], dependencies: [cushim_dropin_dep, cushim_mock_dep])
endforeach
executable(
  'bench_engine',
  'bench_engine.c',
  c_args: '-DKERNELS="@0@"'.format(meson.current_source_dir() / 'bench_engine.ptx'),
  override_options: ['optimization=2'],
  link_with: compare,
  dependencies: [cushim_dropin_dep, cushim_mock_dep, cc.find_library('m', required: false)],
)
executable('repeat_calls', 'repeat_calls.c', dependencies: system_deps)

shared_module('loops_dropin', 'call_loops.c', kwargs: dropin)
shared_module('loops_lcuda', 'call_loops.c', kwargs: lcuda)
executable('first_call_dropin', 'first_call.c', link_with: compare, kwargs: dropin)

executable('idle_lcuda', 'idle.c', kwargs: lcuda)
foreach binding : ['lazy', 'now']
  link = '-Wl,-z,' + binding
  executable('idle_dropin_' + binding, 'idle.c', link_args: link, kwargs: dropin)
  executable('idle_empty_' + binding, 'idle.c', c_args: '-DEMPTY', link_args: link, dependencies: cuda_headers_dep)
endforeach

nv_codec_dep = dependency('ffnvcodec', required: false)
if nv_codec_dep.found()
  nv_codec = {'c_args': '-DTHROUGH_NV_CODEC', 'dependencies': [nv_codec_dep.as_system(), system_deps]}
  shared_module('loops_nv_codec', 'call_loops.c', kwargs: nv_codec)
  executable('first_call_nv_codec', 'first_call.c', link_with: compare, kwargs: nv_codec)
endif

nvcc = find_program('nvcc', required: false)
if nvcc.found()
  custom_target(
    input: 'runtime_launches.cu',
    output: 'libruntime_launches.so',
    command: [nvcc, '-O2', '-shared', '-Xcompiler', '-fPIC', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endif
