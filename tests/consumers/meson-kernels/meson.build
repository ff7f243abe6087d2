# Copy the files of ../kernels here first.
project('consumer', 'c', meson_version: '>=0.61')

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc')
bin2c = find_program('bin2c', '/usr/local/cuda/bin/bin2c')
fatbin = custom_target(input: 'my-kernels.cu', output: '@BASENAME@.fatbin', depfile: '@BASENAME@.d',
  command: [nvcc, '-fatbin', '-lineinfo', '-no-compress', '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
header = custom_target(input: fatbin, output: '@BASENAME@.h', capture: true,
  command: [bin2c, '--static', '--const', '--name', 'my_kernels', '@INPUT@'])
app = executable('app', 'uses_kernels.c', header, dependencies: dependency('cushim'))

test('on the mock', find_program('cushim'), args: ['mock', '--strict', '--', app])
test('on a GPU', app)
