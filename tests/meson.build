# For a test program: cmocka, and "support/test.h".
test_dep = declare_dependency(include_directories: include_directories('.'), dependencies: cmocka_dep)

foreach folder : ['image', 'loader', 'mock', 'conformance', 'api', 'sharing']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
