size_skip_reason = ''
if get_option('b_sanitize') != 'none' or get_option('b_coverage')
  size_skip_reason = 'this build is instrumented'
elif get_option('optimization') not in ['2', '3', 's']
  size_skip_reason = 'this build is not optimised'
elif get_option('merge_slots')
  size_skip_reason = 'this build merges the slots'
elif host_machine.cpu_family() != 'x86_64' or meson.is_cross_build()
  size_skip_reason = 'the limit is for native x86-64 builds'
elif cc.get_id() != 'gcc' or not is_glibc
  size_skip_reason = 'the limit is for gcc and glibc'
elif cc.get_define('__SSP_STRONG__') + cc.get_define('__CET__') != ''
  size_skip_reason = 'the limit is for code that the compiler does not harden'
endif

# It is linked as any user would link it, with no flag such as --gc-sections.
size_program = executable('load_module', 'load_module.c', dependencies: cushim_static_dep)
test(
  'a program that loads a module is small',
  python,
  args: [files('test_size.py'), size_program, size_skip_reason],
  suite: 'size',
)
