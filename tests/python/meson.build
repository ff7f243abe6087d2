python_tests = ['export', 'view', 'sockets', 'lifetime']
if not has_python_package
  skip = 'print("skipped: it needs Python 3.10, its headers, and a native glibc build without sanitizers"); exit(77)'
  test('python', python, args: ['-c', skip], suite: 'python')
  subdir_done()
endif

python_env = {'PYTHONPATH': meson.project_build_root() / 'python', 'PYTHONDONTWRITEBYTECODE': '1'}
python_needs = [python_extension, python_copies]
python_gpu_tests = python_tests
if wanted['examples'].allowed()
  python_env += {'TENSOR_PROGRAMS': fs.parent(tensor_server[0].full_path())}
  python_needs += tensor_server
  python_tests += 'programs'
  python_gpu_tests += 'frameworks'
endif

foreach name : python_tests + 'no_driver'
  test(
    'python_' + name,
    python_installation,
    args: ['-X', 'dev', files('test_@0@.py'.format(name))],
    env: python_env + {'CUSHIM_DRIVER': mock_driver.full_path()},
    depends: [python_needs, mock_driver],
    suite: 'python',
    timeout: 120,
  )
endforeach
# These must not depend on the mock, because Meson would then put it on the library path.
foreach name : python_gpu_tests
  test(
    'python_@0@ on a GPU'.format(name),
    python_installation,
    args: files('test_@0@.py'.format(name)),
    env: python_env,
    depends: python_needs,
    suite: 'gpu',
    is_parallel: false,
    timeout: 600,
  )
endforeach
