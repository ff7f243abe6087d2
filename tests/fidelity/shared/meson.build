fidelity_library = static_library(
  'fidelity',
  'recording.c',
  'support.c',
  # It hashes ten million results, so it is optimised in every build type.
  override_options: ['optimization=2'],
  dependencies: cuda_headers_dep,
)
fidelity_dep = declare_dependency(link_with: fidelity_library, dependencies: cushim_dropin_dep)
trials_library = static_library('trials', 'trials.c', dependencies: cuda_headers_dep)
