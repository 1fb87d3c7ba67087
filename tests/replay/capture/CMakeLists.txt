vkscope_test(capture_test
  SOURCES descriptors_test.cpp lifetimes_test.cpp linking_test.cpp mapped_memory_test.cpp presentation_test.cpp
          scopes_test.cpp ../../scenes/validation_test.cpp
  LINK test_scenes)
set_source_files_properties(linking_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "VKSCOPE_NM=\"${CMAKE_NM}\";VKSCOPE_READELF=\"${CMAKE_READELF}\"")
