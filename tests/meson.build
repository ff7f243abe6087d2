# For a test program: cmocka, and the headers in support/.
test_dep = declare_dependency(include_directories: include_directories('.'), dependencies: cmocka_dep)
process_support = static_library('process-support', 'support/process.c', dependencies: test_dep)
process_support_dep = declare_dependency(link_with: process_support, dependencies: test_dep)

foreach folder : [
  'image', 'ptx', 'loader', 'mock', 'conformance', 'fidelity', 'api', 'stress', 'cli', 'size', 'python', 'docs',
  'scripts',
]
  subdir(folder)
endforeach
