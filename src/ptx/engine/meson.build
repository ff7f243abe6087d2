engine_sources += files(
  'deadlock.c',
  'program.c',
  'schedule.c',
  'setup.c',
  'turn.c',
)
