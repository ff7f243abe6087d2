system_deps = [cc.find_library('dl', required: false), dependency('threads')]

subdir('os')
subdir('base')
subdir('loader')

# For code of this project that sees the exact entry points and the private headers.
internal_dep = declare_dependency(
  sources: generated_headers,
  include_directories: [public_include, include_directories('.', 'loader', 'loader/generator/standins')],
  dependencies: [cuda_headers_dep, system_deps],
)

subdir('image')
subdir('ptx')
subdir('api')
api_sources += api_os_sources

# The loader runs once for each symbol and is in every program, so its size counts and its speed hardly does.
small_code = get_option('b_sanitize') == 'none' ? ['-Os', '-fno-asynchronous-unwind-tables', '-fno-unwind-tables'] : []
loader_objects = static_library(
  'cushim-loader',
  loader_sources,
  c_args: small_code,
  dependencies: internal_dep,
  gnu_symbol_visibility: 'hidden',
  pic: true,
).extract_all_objects(recursive: false)

library_sources = [index_sources, image_sources, api_sources]
version_parts = meson.project_version().split('.')
version_number = version_parts[0].to_int() * 10000 + version_parts[1].to_int() * 100 + version_parts[2].to_int()
library_arguments = ['-DCUSHIM_VERSION_NUMBER=@0@'.format(version_number), '-ffunction-sections', '-fdata-sections']

# libcushim has slots only for the calls that it makes; the drop-in has them all, one archive member each.
api_slots = custom_target(
  input: [preprocessed_headers, loader_sources, api_sources],
  output: 'api_slots.c',
  command: [python, '-B', generator, 'used-slots', '@OUTPUT@', '@INPUT@'],
  depend_files: generator_modules,
)

version_script = meson.current_source_dir() / 'cushim.map'
cushim_shared = shared_library(
  'cushim',
  library_sources,
  api_slots,
  objects: loader_objects,
  c_args: library_arguments,
  dependencies: internal_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,--gc-sections'],
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

# Everything in the archives is hidden, so a plugin that links one exports nothing of it.
archive_settings = {
  'dependencies': internal_dep,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
  'install': true,
}
cushim_static = static_library(
  'cushim',
  library_sources,
  api_slots,
  objects: loader_objects,
  c_args: [library_arguments, '-DCUSHIM_BUILDING_ARCHIVE'],
  kwargs: archive_settings,
)
cushim_dropin = static_library(
  'cushim-dropin',
  dropin_sources,
  objects: [loader_objects, cushim_static.extract_objects(library_sources)],
  # An entry point must be a load and a jump in every build type.
  c_args: ['-DCUSHIM_BUILDING_ARCHIVE', small_code, '-O2', '-fomit-frame-pointer', '-fno-stack-protector'],
  kwargs: archive_settings,
)

public_settings = {'include_directories': public_include, 'version': meson.project_version()}
cushim_shared_dep = declare_dependency(link_with: cushim_shared, kwargs: public_settings)
cushim_static_dep = declare_dependency(link_with: cushim_static, dependencies: system_deps, kwargs: public_settings)
cushim_dep = get_option('default_library') == 'static' ? cushim_static_dep : cushim_shared_dep
cushim_dropin_dep = declare_dependency(
  link_with: cushim_dropin,
  dependencies: [cuda_headers_dep, system_deps],
  kwargs: public_settings,
)

subdir('mock')
subdir('cli')
