file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkscope_test(capture_test SOURCES ${sources} ../../scenes/validation_test.cpp LINK replay_model test_scenes)
set_source_files_properties(linking_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "VKSCOPE_NM=\"${CMAKE_NM}\";VKSCOPE_READELF=\"${CMAKE_READELF}\"")
