frame_ring = []
foreach side : ['producer', 'consumer']
  frame_ring += executable('frame_' + side, side + '.c', dependencies: cushim_dep)
endforeach

if not meson.is_cross_build()
  test('frame ring on the mock', find_program('check.sh'), args: frame_ring, kwargs: on_the_mock)
  test('frame ring on a GPU', find_program('check.sh'), is_parallel: false, suite: ['gpu', 'memcheck'], args: frame_ring, timeout: 120)
endif
