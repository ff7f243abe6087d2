subdir('forms')
