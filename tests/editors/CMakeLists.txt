if(NOT TARGET vkscope_views)
  return()
endif()

function(vkscope_node_test name file)
  add_test(NAME ${name} COMMAND ${VKSCOPE_ENVIRONMENT}/bin/node ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  vkscope_isolate_test(${name})
endfunction()

# Each file drives one part of `vkscope view` in Chromium. Every step waits for a condition, never for a time.
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} views/*.mts)
list(REMOVE_ITEM parts views/browser.mts)
foreach(part IN LISTS parts)
  cmake_path(GET part STEM name)
  vkscope_node_test(views_${name} ${part})
endforeach()

vkscope_node_test(dap_test dap_test.mts)
vkscope_node_test(mcp_test mcp_test.mts)
vkscope_node_test(perfetto_test perfetto_test.mts)
vkscope_node_test(shader_dap_test shader_dap_test.mts)
vkscope_node_test(vscode_test vscode_test.mts)
set_tests_properties(vscode_test PROPERTIES TIMEOUT 1200 PROCESSORS 2)
