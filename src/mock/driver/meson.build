# It has a folder to itself, or every test that links libcushim-mock would find a libcuda.so.1 on its run path.
mock_driver = shared_library(
  'cuda',
  'libcuda.c',
  soversion: 1,
  install_dir: mock_install_dir,
  kwargs: mock_library_settings,
)
