if not meson.is_cross_build() and is_glibc and cmocka_dep.type_name() == 'pkgconfig'
  compiler = cc.cmd_array() + cuda_cflags + ['-idirafter' + cmocka_dep.get_variable('includedir', default_value: '/usr/include')]
  test('docs', python, args: files('test_docs.py'), env: {'C_COMPILER': ' '.join(compiler)}, suite: 'docs')
  if get_option('b_sanitize') == 'none'
    test(
      'first_test',
      python,
      args: [files('test_first_test.py'), cushim_shared, cushim_mock_shared],
      env: {'C_COMPILER': ' '.join(compiler)},
      suite: 'docs',
    )
  endif
endif

test('unsupported_calls', python, args: [files('test_unsupported_calls.py'), generated_headers[0], mock_pairings], suite: 'docs')
