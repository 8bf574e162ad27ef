gtest = dependency('gtest', main: true, required: false)
if gtest.found()
  subdir('library')
endif
