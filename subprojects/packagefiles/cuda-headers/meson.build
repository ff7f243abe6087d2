project('cuda-headers', version: '13.0.96')

# The headers are the same for every processor, whatever the archive's name says.
include_folder = meson.current_source_dir() / 'include'
