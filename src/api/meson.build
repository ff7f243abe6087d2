api_sources = files(
  'driver.c',
  'driver_state.c',
  'failure.c',
  'status.c',
)
