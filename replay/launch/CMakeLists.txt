vkscope_library(replay_launch
  SOURCES destination.cpp diagnosis.cpp environment.cpp executable.cpp launch.cpp processes.cpp progress.cpp signals.cpp
          supervisor.cpp symbols.cpp verdict.cpp
  PUBLIC replay_base replay_settings
  PRIVATE replay_model ${VKSCOPE_LIBDW})
target_include_directories(replay_launch SYSTEM PRIVATE ${VKSCOPE_LIBDW_INCLUDE})

# It stands in for a user's program, so it needs only glibc, and LD_LIBRARY_PATH comes before any run path.
add_executable(vkscope_probe probe.cpp)
target_link_libraries(vkscope_probe PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
target_link_options(vkscope_probe PRIVATE -static-libstdc++ -static-libgcc LINKER:--enable-new-dtags)
set_target_properties(vkscope_probe PROPERTIES OUTPUT_NAME vkscope-probe RUNTIME_OUTPUT_DIRECTORY ${VKSCOPE_PARTS})
# Under a sanitizer the driver would use its operator new, and the driver's leaks would look like ours.
if(VKSCOPE_SANITIZER)
  target_compile_options(vkscope_probe PRIVATE -fno-sanitize=all)
  target_link_options(vkscope_probe PRIVATE -fno-sanitize=all)
endif()
