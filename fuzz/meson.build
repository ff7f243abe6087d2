if cc.get_id() != 'clang'
  error('the fuzzers need clang: set CC=clang for a new build folder')
endif
fuzz_checks = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
fuzz_arguments = [fuzz_checks, '-fsanitize=fuzzer-no-link']

fuzzed = static_library(
  'cushim-fuzzed',
  loader_sources,
  library_sources,
  ptx_sources,
  link_sources,
  api_slots,
  '../src/mock/control/settings.c',
  c_args: [library_arguments, fuzz_arguments],
  dependencies: internal_dep,
)

fuzzed_engine = static_library(
  'cushim-engine-fuzzed',
  engine_sources,
  c_args: [engine_cflags, fuzz_arguments],
  dependencies: internal_dep,
  override_options: ['optimization=1'],
)

seed_library = shared_module('seed', '../tests/loader/fixtures/variables.c', link_args: ['-s', '-Wl,-z,noseparate-code'])
fuzz_seeds = custom_target(
  input: ['seeds.py', seed_library],
  output: 'seeds',
  depend_files: ['engine_statements.txt', '../tests/fidelity/kernels/ptx.tar.xz'],
  command: [python, '@INPUT@', '@OUTPUT@'],
)

# The longest input to try, and the runs that take a few seconds.
fuzz_targets = {
  'elf': [8192, 200000],
  'ld_cache': [8192, 500000],
  'image': [32768, 10000],
  'link': [32768, 500],
  'engine': [16384, 3000],
  'ipc': [1024, 20000],
  'mock_settings': [17000, 100000],
}
fuzzers = []
foreach name, sizes : fuzz_targets
  fuzzer = executable(
    name,
    name + '.c',
    name == 'engine' ? ['mutate_ptx.c'] : [],
    c_args: fuzz_arguments,
    link_with: [name == 'engine' ? [fuzzed_engine] : [], fuzzed],
    link_args: [fuzz_checks, '-fsanitize=fuzzer'],
    dependencies: [internal_dep, math_dep],
  )
  fuzzers += fuzzer
  test(
    name,
    find_program('run'),
    args: [fuzzer, '-max_len=@0@'.format(sizes[0]), '-runs=@0@'.format(sizes[1]), '-seed=1'],
    depends: fuzz_seeds,
    suite: 'fuzz',
    timeout: 600,
  )
endforeach
alias_target('fuzzers', fuzzers, fuzz_seeds)
