subdir('wilson')
