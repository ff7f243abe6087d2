forms = executable(
  'forms',
  'device.c',
  'expand.c',
  'kernel.c',
  'main.c',
  'operands.c',
  'recording.c',
  'support.c',
  # It hashes ten million results, so it is optimised in every build type.
  override_options: ['optimization=2'],
  dependencies: cushim_dropin_dep,
)
forms_arguments = ['--check', files('h100.txt', 'forms.txt')]
test('forms-on-a-gpu', forms, args: forms_arguments, suite: 'gpu', timeout: 600)
