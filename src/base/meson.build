descriptor_sources = files('descriptors.c')
index_sources = files('index.c', 'names.c')
