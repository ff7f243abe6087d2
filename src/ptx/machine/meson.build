engine_sources += files(
  'barrier.c',
  'checks.c',
  'map.c',
  'meeting.c',
  'order.c',
  'pool.c',
  'quick.c',
  'race.c',
  'report.c',
  'space.c',
  'special.c',
  'strand.c',
)
