engine_sources += files(
  'fragment.c',
  'mma.c',
  'product.c',
  'tensor_core.c',
  'tiles.c',
  'wmma.c',
)
