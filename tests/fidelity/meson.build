subdir('forms')
subdir('approximate')
