cmake_minimum_required(VERSION 3.25)
project(vkscope VERSION 0.1.0 LANGUAGES C CXX)

option(VKSCOPE_TESTS "Build the tests" ON)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

# The build tree has the layout of an installation, so the program finds its parts in one way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(VKSCOPE_PARTS ${PROJECT_BINARY_DIR}/lib/vkscope)
include(cmake/parts.cmake)

add_subdirectory(graph)
add_subdirectory(protocol)
add_subdirectory(replay)
add_subdirectory(plugins)
add_subdirectory(backend)
add_subdirectory(examples)
include(cmake/views.cmake)
include(cmake/install.cmake)
if(VKSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
