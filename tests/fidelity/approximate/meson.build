sweeps = executable('sweeps', 'sweeps.c', dependencies: fidelity_dep)
test(
  'approximate-instructions-on-the-mock',
  sweeps,
  env: {'CUSHIM_DRIVER': mock_driver.full_path()},
  depends: mock_driver,
  suite: 'fidelity',
  timeout: 300,
)
test('approximate-instructions-on-a-gpu', sweeps, suite: 'gpu')
