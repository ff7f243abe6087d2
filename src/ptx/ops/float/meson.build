engine_sources += files(
  'exact.c',
  'formats.c',
)
