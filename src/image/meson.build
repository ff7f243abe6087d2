image_sources = files(
  'cubin.c',
  'cubin_facts.c',
  'error.c',
  'facts.c',
  'fatbin.c',
  'identify.c',
  'lz4.c',
  'prepare.c',
  'ptx_clean.c',
  'ptx_header.c',
  'ptx_lexer.c',
  'target.c',
)
