# Each example checks its own result, so each is also a test.

dropin_example = executable('dropin', 'dropin.c', dependencies: cushim_dropin_dep)
test('dropin with no driver', dropin_example, env: ['CUSHIM_DRIVER=none'], suite: 'examples')
