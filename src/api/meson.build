api_sources = files(
  'driver.c',
  'failure.c',
  'status.c',
)
