# The backend's side, which loads no driver.
vkscope_library(replay_engine
  SOURCES wire.cpp worker.cpp
  PUBLIC replay_model
  PRIVATE nlohmann_json::nlohmann_json)

set(origins ${CMAKE_CURRENT_BINARY_DIR}/origin_tables.cpp)
set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/generator/origins.py ${VKSCOPE_VK_XML}
           ${VKSCOPE_SPIRV_INCLUDE}/spirv/unified1/spirv.h)
add_custom_command(
  OUTPUT ${origins}
  COMMAND Python3::Interpreter -B ${inputs} ${origins}
  DEPENDS ${inputs}
  COMMENT "Generating the tables of origins from vk.xml"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(wire|worker).cpp$")
add_executable(vkscope_worker ${sources} ${origins})
target_link_libraries(vkscope_worker PRIVATE replay_device replay_engine replay_image Vulkan::Vulkan)
set_target_properties(vkscope_worker PROPERTIES OUTPUT_NAME vkscope-worker RUNTIME_OUTPUT_DIRECTORY ${VKSCOPE_PARTS})
