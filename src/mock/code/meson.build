libzstd = dependency('libzstd', required: get_option('zstd'))
zstd_dep = declare_dependency(dependencies: libzstd, compile_args: libzstd.found() ? ['-DCUSHIM_HAVE_ZSTD'] : [])
zstd_sources = files('zstd.c')
