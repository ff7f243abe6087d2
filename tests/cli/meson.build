bad_driver = shared_module('bad_driver', 'bad_driver.c')
doctor_bodies = shared_module('doctor_bodies', 'bodies.c', include_directories: public_include)

cli_env = {
  'CUSHIM': cushim_command.full_path(),
  'VERSION': meson.project_version(),
  'MOCK_DRIVER': mock_driver.full_path(),
  'BAD': bad_driver.full_path(),
  'MISFIT_DRIVER': fixtures['FIRST_DRIVER'].full_path(),
  'BODIES': doctor_bodies.full_path(),
}
if not meson.is_cross_build()
  test('cli', python, args: files('test_cli.py'), env: cli_env, depends: [cushim_command, mock_driver, bad_driver, doctor_bodies, fixtures['FIRST_DRIVER']], suite: 'cli', timeout: 300)
  test('doctor', python, args: [files('doctor_on_gpu.py'), cushim_command], suite: ['gpu', 'memcheck'], timeout: 120)
endif
