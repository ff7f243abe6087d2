quick_image_sources = files('ptx_clean.c')
compact_image_sources = files(
  'budget.c',
  'cubin.c',
  'cubin_kernels.c',
  'encoding.c',
  'error.c',
  'fatbin.c',
  'identify.c',
  'linkable/containers.c',
  'linkable/linkable.c',
  'lz4.c',
  'prepare.c',
  'ptx_header.c',
  'ptx_kernels.c',
  'ptx_lexer.c',
  'signatures.c',
  'target.c',
)
image_sources = quick_image_sources + compact_image_sources

# Only the mock links these, as part of ptx_sources.
mock_image_sources = files('mock_only/cubin_facts.c', 'mock_only/facts.c', 'mock_only/unsized.c')
