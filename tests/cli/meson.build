bad_driver = shared_module('bad_driver', 'bad_driver.c')

cli_env = {
  'CUSHIM': cushim_command.full_path(),
  'VERSION': meson.project_version(),
  'MOCK_DRIVER': mock_driver.full_path(),
  'BAD': bad_driver.full_path(),
  'MISFIT_DRIVER': fixtures['FIRST_DRIVER'].full_path(),
}
cli_helpers = []
if is_glibc
  # Python loads this library, and a sanitizer's runtime must not be loaded so late.
  fake_nvrtc = shared_library('nvrtc-fake', 'fake_nvrtc.c', override_options: 'b_sanitize=none')
  nvrtc_user = executable('nvrtc_user', 'nvrtc_user.c', link_with: fake_nvrtc, override_options: 'b_sanitize=none')
  cli_env += {'NVRTC': fake_nvrtc.full_path(), 'NVRTC_USER': nvrtc_user.full_path()}
  cli_helpers += [compiler_hook, nvrtc_user]
endif
if not meson.is_cross_build()
  test('cli', python, args: files('test_cli.py'), env: cli_env, depends: [cushim_command, cli_helpers, mock_driver, bad_driver, fixtures['FIRST_DRIVER']], suite: 'cli', timeout: 300)
  test('doctor', python, args: [files('doctor_on_gpu.py'), cushim_command], suite: ['gpu', 'memcheck'], timeout: 120)
endif
