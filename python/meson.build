# pip builds the package to install it. Any other build makes it only for its tests, and only if Python can load it.
for_wheel = get_option('wheel')
has_python_package = false
if for_wheel or (not meson.is_cross_build() and is_glibc and get_option('b_sanitize') == 'none')
  python_installation = import('python').find_installation('python3', required: for_wheel)
  if python_installation.found() and python_installation.language_version().version_compare('>=3.10')
    python_dep = python_installation.dependency(required: false)
    has_python_package = python_dep.found() and cc.has_header('Python.h', dependencies: python_dep)
  endif
endif

if has_python_package
  native_sources = files(
    'native/dlpack.c',
    'native/failure.c',
    'native/gpu.c',
    'native/memory.c',
    'native/module.c',
    'native/sharing.c',
  )
  subdir('cushim')
elif for_wheel
  error('the package needs Python 3.10 or later with its headers: install python3-dev, or what this system calls it')
endif
