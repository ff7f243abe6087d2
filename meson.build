project(
  'cushim',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release'],
)

cc = meson.get_compiler('c')
fs = import('fs')
python = find_program('python3')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

subdir('include')
subdir('src')

# A project that embeds cushim wants the libraries alone.
wanted = {}
foreach part : ['tests', 'examples']
  wanted += {part: get_option(part).disable_auto_if(meson.is_subproject())}
endforeach

if wanted['examples'].allowed()
  subdir('examples')
endif
cmocka_dep = dependency('cmocka', required: wanted['tests'])
if cmocka_dep.found()
  subdir('tests')
endif
