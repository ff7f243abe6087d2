project('consumer', 'c')

api = dependency('cushim')
dropin = dependency('cushim-dropin')
mock = dependency('cushim-mock')

programs = {
  'api': executable('api', 'uses_api.c', dependencies: api),
  'static': executable('static', 'uses_api.c', dependencies: dependency('cushim', static: true)),
  'dropin': executable('dropin', 'uses_dropin.c', dependencies: dropin),
}
foreach name, program : programs
  test(name + ' alone', program, args: 'no-gpu', env: {'CUSHIM_DRIVER': 'none'})
  test(name + ' on the mock', program, args: 'gpu', env: {'LD_LIBRARY_PATH': mock.get_variable('driverdir')})
endforeach

test('mock beside the API', executable('mock-api', 'uses_mock.c', dependencies: [api, mock]))
test('mock beside the drop-in', executable('mock-dropin', 'uses_mock.c', dependencies: [dropin, mock]))
