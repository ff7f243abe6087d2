# If the system has no libzstd, it comes from the wrap. A cross build uses the wrap only with -Dzstd=enabled.
zstd_option = get_option('zstd')
libzstd = dependency('libzstd', required: zstd_option, allow_fallback: zstd_option.enabled() or not meson.is_cross_build())
mock_has_zstd = libzstd.found()

# The wrap's objects go into libcushim-mock.a. With the system's libzstd, whoever links that archive must add it.
mock_needs_system_zstd = mock_has_zstd and libzstd.type_name() != 'internal'

zstd_cflags = mock_has_zstd ? ['-DCUSHIM_HAVE_ZSTD'] : []
zstd_dep = declare_dependency(
  dependencies: libzstd,
  compile_args: zstd_cflags,
  # If the system's libzstd is an archive, the mock's shared libraries would otherwise export its symbols.
  link_args: mock_needs_system_zstd ? cc.get_supported_link_arguments('-Wl,--exclude-libs,libzstd.a') : [],
)
zstd_sources = files('zstd.c')
