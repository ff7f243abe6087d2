kernel_runner = executable(
  'kernels',
  'cases.c',
  'launch.c',
  'main.c',
  'summary.c',
  dependencies: [fidelity_dep, cc.find_library('m', required: false)],
)
kernel_ptx = custom_target(
  input: 'ptx.tar.xz',
  output: 'ptx',
  command: [python, '-W', 'ignore', '-m', 'tarfile', '--extract', '@INPUT@', '@OUTPUT@'],
)
kernel_arguments = [kernel_ptx, files('h100.txt')]

# The strict run also takes the handlers that need no AVX2.
foreach name, settings : {'kernels-on-the-mock': 'strict=0', 'kernels-on-the-strict-mock': 'strict=1,avx2=0'}
  test(
    name,
    kernel_runner,
    args: kernel_arguments,
    env: {'CUSHIM_DRIVER': mock_driver.full_path(), 'CUSHIM_MOCK': settings},
    depends: mock_driver,
    suite: 'fidelity',
    timeout: 120,
  )
endforeach
test('kernels-on-a-gpu', kernel_runner, args: kernel_arguments, suite: 'gpu', is_parallel: false, timeout: 600)
