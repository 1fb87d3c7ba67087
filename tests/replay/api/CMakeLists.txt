vkscope_test(api_test
  SOURCES command_log_test.cpp ignored_test.cpp json_test.cpp round_trip_test.cpp tables_test.cpp
  LINK replay_api)
target_compile_definitions(api_test PRIVATE VULKAN_CORE_H="${Vulkan_INCLUDE_DIR}/vulkan/vulkan_core.h")
