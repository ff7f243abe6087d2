# An archive's member is linked whole, so a service is split into files by who needs it. Every program that links the
# drop-in pays at its start for each libc function that the first two lists import.
common_os_sources = files(
  'linux/library.c',
  'linux/loaded_objects.c',
  'linux/process.c',
  'posix/clock.c',
  'posix/descriptor.c',
  'posix/thread.c',
)

is_glibc = cc.get_define('__GLIBC__', prefix: '#include <limits.h>') != ''
loader_os_sources = files(
  'linux/driver_compilers.c',
  'linux/driver_files.c',
  'linux/elf_check.c',
  'linux/generation.c',
  'linux/ld_cache.c',
  'linux/library_check.c',
  is_glibc ? 'linux/linker_glibc.c' : 'linux/linker_musl.c',
  'linux/linker_hazards.c',
  'posix/fork_guard.c',
  'posix/path.c',
)

api_and_mock_os_sources = files('linux/keep_loaded.c', 'linux/mappings.c', 'linux/mutex.c', 'posix/file.c', 'posix/thread_start.c')

api_os_sources = api_and_mock_os_sources + files(
  'linux/identity.c',
  'linux/poll.c',
  'linux/processors.c',
  'linux/procfs.c',
  'linux/segment.c',
  'linux/socket.c',
  'linux/thread_id.c',
  'linux/toolkit_files.c',
  'posix/descriptor_loan.c',
  'posix/path_folder.c',
  'posix/uncached_copy.c',
)

command_os_sources = files('linux/child.c', 'linux/program.c', 'posix/file_append.c', 'posix/options.c')

compiler_hook_sources = files('linux/auditor/keep_ptx.c')

mock_os_sources = common_os_sources + api_and_mock_os_sources + files(
  'linux/mock_only/own_symbol.c',
  'linux/mock_only/ram.c',
  'linux/mock_only/shared_file.c',
  'posix/condition.c',
  'posix/file_append.c',
  'posix/memory.c',
  'posix/text_file.c',
  'posix/thread_hooks.c',
  'posix/trap.c',
  'posix/variable.c',
)
