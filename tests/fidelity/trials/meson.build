trials_library = static_library(
  'trials',
  'trials.c',
  '../forms/recording.c',
  '../forms/support.c',
  dependencies: cuda_headers_dep,
)
