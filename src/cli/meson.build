# Linked statically, so that the one file can be copied to a host to examine it.
cushim_command = executable(
  'cushim',
  'doctor.c',
  'main.c',
  'mock.c',
  'nvrtc_users.c',
  'print_json.c',
  'print_text.c',
  'probe.c',
  'self_test.c',
  'supervise.c',
  'usage.c',
  'wording.c',
  command_os_sources,
  '../mock/control/call_names.c',
  '../mock/control/settings.c',
  c_args: ['-DINSTALLED_MOCK_FOLDER="@0@"'.format(relative['mock_from_bindir']), '-DBUILT_MOCK_FOLDER="../mock/driver"'],
  dependencies: [cushim_static_dep, internal_dep],
  install: true,
)
meson.override_find_program('cushim', cushim_command)
install_man('cushim.1')
