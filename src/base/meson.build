index_sources = files('index.c', 'names.c')
