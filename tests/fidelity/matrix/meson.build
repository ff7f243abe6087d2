matrix_trials = executable('matrix', 'matrix.c', link_with: trials_library, dependencies: cushim_dropin_dep)
matrix_arguments = ['--check', files('h100.txt')]
test(
  'matrix-instructions-on-the-mock',
  matrix_trials,
  args: matrix_arguments,
  env: {'CUSHIM_DRIVER': mock_driver.full_path(), 'CUSHIM_MOCK': 'strict=1'},
  depends: mock_driver,
  suite: 'fidelity',
  timeout: 300,
)
test('matrix-instructions-on-a-gpu', matrix_trials, args: matrix_arguments, suite: 'gpu', timeout: 600)
