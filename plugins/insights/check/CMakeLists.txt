# The check is a plugin of its own: it reaches the rules through their methods.
vkscope_library(plugin_check
  SOURCES baseline.cpp budgets.cpp check.cpp config.cpp project.cpp sarif.cpp suppressions.cpp
  PUBLIC plugin_sdk
  PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(sarif.cpp PROPERTIES COMPILE_DEFINITIONS VKSCOPE_VERSION="${PROJECT_VERSION}")
# It handles little text, and optimising the JSON library would take most of its build.
set_source_files_properties(sarif.cpp PROPERTIES COMPILE_OPTIONS -O0)

configure_file(vkscope.schema.json ${PROJECT_BINARY_DIR}/share/vkscope/vkscope.schema.json COPYONLY)
install(FILES vkscope.schema.json DESTINATION share/vkscope)
