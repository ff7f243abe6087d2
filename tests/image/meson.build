image_readers = static_library('image-readers', image_sources, ptx_sources, zstd_sources, dependencies: [internal_dep, zstd_dep], build_by_default: false)
image_fixtures = '-DFIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures')

foreach topic : ['identify', 'ptx_clean', 'ptx_read', 'cubin', 'fatbin']
  test(
    'image-' + topic,
    executable(
      'test_image_' + topic,
      ['test_' + topic + '.c', 'support.c'],
      c_args: image_fixtures,
      link_with: image_readers,
      dependencies: [internal_dep, test_dep],
    ),
    suite: 'image',
    timeout: 300,
  )
endforeach
