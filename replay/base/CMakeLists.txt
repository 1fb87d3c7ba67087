vkscope_library(replay_base
  SOURCES file.cpp installation.cpp process.cpp text.cpp units.cpp utf8.cpp
  PUBLIC Threads::Threads)
# Only fmt's headers: text.cpp compiles the little that we use, so that the layer links no shared library.
target_include_directories(replay_base SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
