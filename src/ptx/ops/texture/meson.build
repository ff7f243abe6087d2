engine_sources += files(
  'cube.c',
  'fetch.c',
  'filter.c',
  'level.c',
  'object.c',
  'query.c',
  'sampler.c',
  'surface.c',
  'texel.c',
)
