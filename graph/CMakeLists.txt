find_path(VKSCOPE_BOOST_INCLUDE boost/graph/adjacency_list.hpp REQUIRED)
vkscope_library(graph SOURCES diagram.cpp dot.cpp paths.cpp repetition.cpp)
target_include_directories(graph SYSTEM PRIVATE ${VKSCOPE_BOOST_INCLUDE})
target_compile_definitions(graph PRIVATE BOOST_ALLOW_DEPRECATED_HEADERS)

# Graphviz's plugins are linked like any library, so it needs no configuration file to find them.
find_path(VKSCOPE_GRAPHVIZ_INCLUDE gvc.h PATH_SUFFIXES graphviz REQUIRED)
add_executable(vkscope_layout layout_program.cpp)
target_include_directories(vkscope_layout SYSTEM PRIVATE ${VKSCOPE_GRAPHVIZ_INCLUDE})
foreach(name gvc cgraph gvplugin_core gvplugin_dot_layout gvplugin_pango)
  find_library(VKSCOPE_LIB_${name} ${name} PATH_SUFFIXES graphviz REQUIRED)
  target_link_libraries(vkscope_layout PRIVATE ${VKSCOPE_LIB_${name}})
endforeach()
cmake_path(GET VKSCOPE_LIB_gvc PARENT_PATH graphviz_folder)
set_target_properties(vkscope_layout PROPERTIES
  BUILD_RPATH ${graphviz_folder}
  OUTPUT_NAME vkscope-layout
  RUNTIME_OUTPUT_DIRECTORY ${VKSCOPE_PARTS}
  INSTALL_RPATH_USE_LINK_PATH ON)

# The environment's fontconfig looks for its settings inside the environment, which an installation must not need.
if(VKSCOPE_ENVIRONMENT)
  configure_file(fonts.conf ${VKSCOPE_PARTS}/fonts/fonts.conf COPYONLY)
  configure_file(${VKSCOPE_ENVIRONMENT}/fonts/DejaVuSans.ttf ${VKSCOPE_PARTS}/fonts/DejaVuSans.ttf COPYONLY)
endif()
