tensor_server = []
foreach side : ['server', 'worker']
  tensor_server += executable('tensor_' + side, side + '.c', dependencies: cushim_dep)
endforeach

if not meson.is_cross_build()
  test('tensor server on the mock', find_program('check.sh'), args: tensor_server, kwargs: on_the_mock)
  test('tensor server on a GPU', find_program('check.sh'), is_parallel: false, suite: 'gpu', args: tensor_server, timeout: 120)
endif
