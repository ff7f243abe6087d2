mock_bodies = shared_module('mock-bodies', 'bodies.c', include_directories: public_include, name_prefix: '')
mock_test_support = static_library('mock-test-support', 'support.c', dependencies: [internal_dep, test_dep])
mock_test_paths = [
  '-DMOCK_DRIVER="@0@"'.format(mock_driver.full_path()),
  '-DMOCK_BODIES="@0@"'.format(mock_bodies.full_path()),
]

foreach topic : ['controls', 'settings', 'late_work', 'faults', 'graphs', 'neighbours', 'ram', 'threads', 'sharing', 'shared_object']
  test(
    'mock-' + topic,
    executable(
      'test_mock_' + topic,
      'test_' + topic + '.c',
      c_args: mock_test_paths,
      link_with: mock_test_support,
      dependencies: [cushim_dropin_dep, cushim_mock_dep, process_support_dep],
    ),
    depends: [mock_driver, mock_bodies],
    suite: 'mock',
    timeout: 300,
  )
endforeach

# The machine's ffmpeg cannot load a driver that was built for another machine or libc, or with a sanitizer.
if not meson.is_cross_build() and is_glibc and get_option('b_sanitize') == 'none'
  test('mock-ffmpeg', files('test_ffmpeg'), args: fs.parent(mock_driver.full_path()), depends: mock_driver, suite: 'mock')
endif
