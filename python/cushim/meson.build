package_files = [
  '__init__.py',
  '_buffer.py',
  '_errors.py',
  '_export.py',
  '_native.pyi',
  '_sockets.py',
  '_sources.py',
  '_types.py',
  'py.typed',
]

native_settings = {
  'dependencies': [cushim_static_dep, cuda_headers_dep, python_dep.as_system()],
  'gnu_symbol_visibility': 'hidden',
  'link_args': '-Wl,--gc-sections',
  'install': for_wheel,
  'install_tag': 'python-runtime',
  'subdir': 'cushim',
}
# An older Meson builds for one Python only.
if for_wheel and meson.version().version_compare('>=1.3')
  python_extension = python_installation.extension_module(
    '_native',
    native_sources,
    limited_api: '3.10',
    kwargs: native_settings,
  )
else
  python_extension = python_installation.extension_module('_native', native_sources, kwargs: native_settings)
endif
alias_target('python-package', python_extension)

if for_wheel
  python_installation.install_sources(package_files, subdir: 'cushim', pure: false)
else
  # Beside the extension, these make a package that the tests can import.
  python_copies = custom_target(
    'python-copies',
    input: package_files,
    output: package_files,
    command: ['cp', '@INPUT@', '@OUTDIR@'],
    build_by_default: true,
  )
endif
