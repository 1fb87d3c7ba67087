file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
vkscope_test(insights_test SOURCES ${sources} LINK backend_host plugin_insights test_scenes)

add_custom_target(rules_reference
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/plugins/insights/rules_page.py $<TARGET_FILE:vkscope>
          ${PROJECT_SOURCE_DIR}/docs/rules.md
  COMMENT "Updating docs/rules.md")
