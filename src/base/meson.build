base_sources = files('index.c', 'names.c', 'span.c')
