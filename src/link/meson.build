# Linking PTX modules, and finding the PTX of a cubin. Only the mock uses these.
link_sources = files(
  'companion.c',
  'device_runtime.c',
  'embedded.c',
  'label.c',
  'line_table.c',
  'listing.c',
  'merge.c',
  'outline.c',
  'symbols.c',
  'text.c',
)
