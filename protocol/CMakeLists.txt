set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated/protocol)
set(generated fault_code.h methods.h methods.cpp methods.ts methods.md openrpc.json)
list(TRANSFORM generated PREPEND ${folder}/)
file(GLOB inputs CONFIGURE_DEPENDS schema/*.json generator/*.py)
add_custom_command(
  OUTPUT ${generated}
  COMMAND Python3::Interpreter -B -m generator ${PROJECT_VERSION} ${folder}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${inputs}
  COMMENT "Generating the protocol's types")

vkscope_library(protocol
  SOURCES base64.cpp client.cpp convert.cpp framing.cpp message.cpp spelling.cpp ${generated}
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(protocol PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_custom_target(protocol_reference
  COMMAND ${CMAKE_COMMAND} -E copy ${folder}/methods.md ${PROJECT_SOURCE_DIR}/docs/methods.md
  COMMENT "Updating docs/methods.md")
add_dependencies(protocol_reference protocol)
