engine_sources += files(
  'arguments.c',
  'bind.c',
  'builder.c',
  'flow.c',
  'function.c',
  'kernel.c',
  'loads.c',
  'location.c',
  'module.c',
  'registers.c',
  'statement.c',
  'symbols.c',
)
