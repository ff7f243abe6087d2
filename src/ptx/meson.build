# What the mock needs, beyond image_sources, to read a module. The library links none of it.
ptx_sources = mock_image_sources + files(
  '../os/posix/number.c',
  'body.c',
  'constant.c',
  'link.c',
  'module.c',
  'names.c',
  'variable.c',
)
