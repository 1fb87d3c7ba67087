set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated/protocol)
file(GLOB parts CONFIGURE_DEPENDS schema/*.json)
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
set(generated conversions.cpp fault_code.h methods.ts methods.md openrpc.json)
foreach(part IN LISTS parts)
  cmake_path(GET part STEM name)
  list(APPEND generated parts/${name}.h)
endforeach()
list(TRANSFORM generated PREPEND ${folder}/)
add_custom_command(
  OUTPUT ${generated}
  COMMAND Python3::Interpreter -B -m generator ${PROJECT_VERSION} ${folder}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${parts} ${generator}
  COMMENT "Generating the protocol's types")

vkscope_library(protocol
  SOURCES base64.cpp client.cpp convert.cpp framing.cpp members.cpp message.cpp spelling.cpp ${generated}
  PRIVATE nlohmann_json::nlohmann_json)
# These must not see the templates of convert.h.
set_source_files_properties(client.cpp framing.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(members.cpp PROPERTIES COMPILE_OPTIONS -O0)
if(NOT VKSCOPE_SANITIZER)
  set_source_files_properties(${folder}/conversions.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()
target_include_directories(protocol PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_custom_target(protocol_reference
  COMMAND ${CMAKE_COMMAND} -E copy ${folder}/methods.md ${PROJECT_SOURCE_DIR}/docs/methods.md
  COMMENT "Updating docs/methods.md")
add_dependencies(protocol_reference protocol)
