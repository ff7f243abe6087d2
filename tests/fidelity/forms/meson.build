forms = executable(
  'forms',
  'device.c',
  'dump.c',
  'expand.c',
  'kernel.c',
  'main.c',
  'operands.c',
  # It makes millions of operands, so it is optimised in every build type.
  override_options: ['optimization=2'],
  dependencies: fidelity_dep,
)
forms_arguments = ['--check', files('h100.txt', 'forms.txt')]
foreach name, settings : {'forms-on-the-mock': 'execute=1', 'forms-on-the-mock-without-avx2': 'avx2=0'}
  test(
    name,
    forms,
    args: forms_arguments,
    env: {'CUSHIM_DRIVER': mock_driver.full_path(), 'CUSHIM_MOCK': settings},
    depends: mock_driver,
    suite: 'fidelity',
    timeout: 120,
  )
endforeach
test('forms-on-a-gpu', forms, args: forms_arguments, suite: 'gpu', timeout: 600)
