public_include = include_directories('.')
install_subdir('cushim', install_dir: get_option('includedir'))
