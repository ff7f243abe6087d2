engine_sources += files(
  'arithmetic.c',
  'bits.c',
  'carry.c',
  'convert.c',
  'logic.c',
  'video.c',
)
