sharing_dep = declare_dependency(
  link_with: static_library('sharing-support', 'objects.c', 'peer.c', dependencies: api_fixture_dep),
  dependencies: api_fixture_dep,
)
sharing_env = {'CUSHIM_LIBRARY': cushim_shared.full_path(), 'HANDLE_FIXTURES': meson.current_source_dir() / 'fixtures'}
if get_option('b_sanitize') != 'none'
  sharing_env += {'UNDER_A_SANITIZER': '1'}
endif
sharing_settings = {'env': sharing_env, 'depends': cushim_shared, 'timeout': 300}

foreach name : ['handle', 'liveness', 'socket']
  program = executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [sharing_dep, internal_dep, process_support_dep])
  test(name, program, suite: 'sharing', kwargs: sharing_settings)
endforeach

foreach name : ['event', 'exporter', 'external', 'guard', 'hosts_memory', 'memory', 'shared_pool', 'slices', 'sweep']
  # The tests of external memory use the same second process.
  source = (name == 'external' ? '../external' : '.') / 'test_@0@.c'.format(name)
  link_args = name == 'guard' ? ['-Wl,--wrap=shmget'] : []
  program = executable('test_' + name, source, link_args: link_args, dependencies: sharing_dep)
  test(name, program, suite: 'sharing', kwargs: sharing_settings)
  foreach version : older_drivers
    test('@0@ on driver @1@'.format(name, version), program, args: '--driver=' + version, suite: ['sharing', 'older-drivers'], kwargs: sharing_settings)
  endforeach
  test('sharing @0@ on a GPU'.format(name), program, args: '--gpu', suite: ['gpu', 'memcheck'], is_parallel: false, kwargs: sharing_settings)
endforeach

if not meson.is_cross_build()
  test('PyTorch and CuPy', python, args: [files('test_interchange.py'), cushim_shared], suite: ['gpu', 'memcheck'], is_parallel: false, timeout: 300)
endif
