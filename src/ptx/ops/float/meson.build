engine_sources += files(
  'arithmetic.c',
  'compare.c',
  'convert.c',
  'exact.c',
  'formats.c',
  'function.c',
  'interpolate.c',
  'modifiers.c',
  'tables.c',
)
