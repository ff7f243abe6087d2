stress_settings = {'suite': 'stress', 'timeout': 300}

# With the mock linked in, the soak is one file that can be copied to a host with a GPU.
soak = executable('soak', 'soak.c', 'harness.c', dependencies: [cushim_dropin_dep, cushim_mock_static_dep])
test('soak', soak, args: '--rounds=300', kwargs: stress_settings)
test('soak on a GPU', soak, args: '--gpu', suite: ['gpu', 'memcheck'], is_parallel: false, timeout: 300)

# The drop-in's own objects, with their calls to libc sent through faults.c. As an object it wins over the archive.
redirect_libc = files('redirect_libc.py')
faulty_cushim = custom_target(
  input: [cushim_dropin, 'faults.c'],
  output: 'faulty_cushim.o',
  command: [python, redirect_libc, 'make', '@INPUT@', '@OUTPUT@', cc.cmd_array()],
)
test('each fallible import can be failed', python, args: [redirect_libc, 'check', faulty_cushim, cc.cmd_array()], kwargs: stress_settings)

# The static mock would share the image readers, faults and all, with the library.
faulty_dep = declare_dependency(
  sources: faulty_cushim,
  link_with: static_library('libc-faults', 'faults.c'),
  dependencies: [cushim_mock_shared_dep, cuda_headers_dep, system_deps],
)

kill = executable('kill', 'kill.c', 'harness.c', include_directories: '../../src', dependencies: faulty_dep)
test('killing a peer', kill, args: '--rounds=100', kwargs: stress_settings)

model_parts = ['main', 'shelves', 'steps_memory', 'steps_pool', 'steps_sharing', 'steps_work', 'verdict', 'worker']
model_sources = ['harness.c']
foreach part : model_parts
  model_sources += 'model' / part + '.c'
endforeach
model = executable('random_calls', model_sources, dependencies: [faulty_dep, api_fixture_dep])
test('random calls', model, kwargs: stress_settings)

sweep_deps = [faulty_dep, sharing_dep, process_support_dep]
libc_sweep_dep = declare_dependency(
  link_with: static_library('libc-sweep', 'libc_sweep.c', dependencies: [api_fixture_dep, process_support_dep]),
  link_args: '-Wl,--wrap=sweep',
  dependencies: sweep_deps,
)
swept = {'API': '../api/test_faults.c', 'sharing': '../api/ipc/test_sweep.c', 'files and sockets': 'test_system_calls.c'}
swept += {'textures': '../api/texture/test_texture_faults.c'}
swept += {'copies': '../api/memory/test_copy_faults.c', 'pools': '../api/pool/test_pool_faults.c'}
foreach name, source : swept
  program = executable('libc_' + fs.stem(source), source, dependencies: libc_sweep_dep)
  # Before 12.4 cushim reads the images itself.
  foreach version : name == 'files and sockets' ? ['13000', '12000'] : ['13000']
    test('libc faults in @0@ on driver @1@'.format(name, version), program, args: '--driver=' + version, env: api_env, kwargs: stress_settings)
  endforeach
endforeach

search_env = environment({'DRIVER_FOLDER': fs.parent(mock_driver.full_path())})
search_env.prepend('LD_LIBRARY_PATH', '.')
search = executable('test_search_faults', 'test_search_faults.c', dependencies: libc_sweep_dep, link_depends: mock_driver)
test('libc faults in the search', search, env: search_env, kwargs: stress_settings)
