project('zstd', 'c', version: '1.5.7', default_options: ['warning_level=0', 'werror=false'])

# Only the decoder, in plain C. Its symbols are hidden, so a shared library that links it exports none of them.
zstd = static_library(
  'zstd',
  'lib/common/entropy_common.c',
  'lib/common/error_private.c',
  'lib/common/fse_decompress.c',
  'lib/common/xxhash.c',
  'lib/common/zstd_common.c',
  'lib/decompress/huf_decompress.c',
  'lib/decompress/zstd_ddict.c',
  'lib/decompress/zstd_decompress.c',
  'lib/decompress/zstd_decompress_block.c',
  c_args: ['-DZSTD_DISABLE_ASM', '-DZSTD_TRACE=0', '-DZSTDLIB_VISIBLE=', '-DZSTDERRORLIB_VISIBLE='],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
libzstd_dep = declare_dependency(link_with: zstd, include_directories: include_directories('lib', is_system: true))
