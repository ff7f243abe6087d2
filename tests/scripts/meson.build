test('the compute-sanitizer wrapper', python, args: files('test_sanitizer_wrapper.py'), suite: 'scripts')
if not meson.is_cross_build()
  test('layout check', python, args: ['-B', files('test_check_layout.py'), cc.cmd_array()], suite: 'scripts', timeout: 120)
endif
