add_executable(vkscope_churn main.cpp shared_device.cpp worker.cpp)
set_target_properties(vkscope_churn PROPERTIES OUTPUT_NAME vkscope-churn)
target_include_directories(vkscope_churn PRIVATE ${PROJECT_BINARY_DIR}/include/tests)
target_link_libraries(vkscope_churn PRIVATE example_gpu Threads::Threads)
example_shaders(vkscope_churn shaders)

# It links as little as it can, since `./dev races` builds it a second time.
vkscope_test(stress_test
  SOURCES stress_test.cpp ../scenes/program.cpp
  LINK replay_trace
  NEEDS vkscope_churn vkscope_layer)
if(NOT VKSCOPE_SANITIZER STREQUAL thread)
  add_dependencies(stress_test vkscope vkscope_worker)
else()
  # The driver is not instrumented, so the sanitizer sees its memcpy and malloc but not how its threads wait for each other.
  file(CONFIGURE OUTPUT driver.suppressions CONTENT "called_from_lib:libvulkan_lvp.so\ncalled_from_lib:libLLVM\n")
  set_tests_properties(stress_test PROPERTIES ENVIRONMENT
    "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_BINARY_DIR}/driver.suppressions';VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING=1")
endif()
