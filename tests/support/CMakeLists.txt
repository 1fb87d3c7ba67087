vkscope_library(test_support SOURCES main.cpp temporary_folder.cpp PUBLIC doctest::doctest)
