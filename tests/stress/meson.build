# With the mock linked in, a program is one file that can be copied to a host with a GPU.
harness_deps = [cushim_dropin_dep, cushim_mock_static_dep]
harness_dep = declare_dependency(
  link_with: static_library('stress-harness', 'harness.c', dependencies: harness_deps),
  dependencies: harness_deps,
)
stress_settings = {'suite': 'stress', 'timeout': 300}

soak = executable('soak', 'soak.c', dependencies: harness_dep)
test('soak', soak, args: '--rounds=300', kwargs: stress_settings)
test('soak on a GPU', soak, args: '--gpu', suite: 'gpu', is_parallel: false, timeout: 300)
