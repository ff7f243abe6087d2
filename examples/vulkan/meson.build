vulkan_dep = dependency('vulkan', version: '>=1.2', method: 'pkg-config', required: false)
# The system's loader is of no use to a build for another C library.
if vulkan_dep.found() and is_glibc and not meson.is_cross_build()
  vulkan_example = executable('vulkan_interop', 'main.c', 'host.c', dependencies: [cushim_dep, vulkan_dep])
  test('vulkan on a GPU', vulkan_example, is_parallel: false, suite: ['gpu', 'memcheck'])
endif
