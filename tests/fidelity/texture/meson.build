texture_trials = executable('texture', 'scene.c', 'texture.c', link_with: trials_library, dependencies: cushim_dropin_dep)
texture_arguments = ['--check', files('h100.txt')]
test(
  'texture-instructions-on-the-mock',
  texture_trials,
  args: texture_arguments,
  env: {'CUSHIM_DRIVER': mock_driver.full_path(), 'CUSHIM_MOCK': 'strict=1'},
  depends: mock_driver,
  suite: 'fidelity',
  timeout: 300,
)
test('texture-instructions-on-a-gpu', texture_trials, args: texture_arguments, suite: 'gpu', timeout: 600)
