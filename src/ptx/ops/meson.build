engine_sources += files(
  'async_copy.c',
  'atomic.c',
  'call.c',
  'control.c',
  'families.c',
  'load_store.c',
  'mbarrier.c',
  'move.c',
  'runtime.c',
  'warp.c',
)

subdir('float')
subdir('integer')
subdir('matrix')
subdir('texture')
