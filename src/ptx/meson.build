ptx_sources = files(
  'body.c',
  'constant.c',
  'link.c',
  'module.c',
  'names.c',
  'variable.c',
)
