# The backend's side, which loads no driver.
vkscope_library(replay_engine
  SOURCES wire.cpp worker.cpp
  PUBLIC replay_model
  PRIVATE nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(wire|worker).cpp$")
add_executable(vkscope_worker ${sources})
target_link_libraries(vkscope_worker PRIVATE replay_device replay_engine Vulkan::Vulkan)
set_target_properties(vkscope_worker PROPERTIES OUTPUT_NAME vkscope-worker RUNTIME_OUTPUT_DIRECTORY ${VKSCOPE_PARTS})
