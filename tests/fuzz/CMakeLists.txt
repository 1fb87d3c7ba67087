# `./dev fuzz` builds with libFuzzer. An ordinary build replays what that has found, and keeps the rest compiling.

# Two of the parsers are small parts of libraries that would take minutes to instrument, so only their sources are.
set(wire base64 convert framing members message spelling)
list(TRANSFORM wire REPLACE ".+" "${PROJECT_SOURCE_DIR}/protocol/\\0.cpp")
set(layout bound/blanks buffers/layout_parser buffers/layout_tokens buffers/type_words buffers/typed_layout)
list(TRANSFORM layout REPLACE ".+" "${PROJECT_SOURCE_DIR}/plugins/inspector/\\0.cpp")
add_library(fuzz_parsers STATIC ${wire} ${layout} ${PROJECT_SOURCE_DIR}/plugins/sdk/terms.cpp)
target_include_directories(fuzz_parsers PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/protocol/generated)
target_link_libraries(fuzz_parsers PUBLIC replay_spirv nlohmann_json::nlohmann_json)

vkscope_library(fuzz_targets
  SOURCES chunks.cpp framing_target.cpp layout_target.cpp loose_trace.cpp model_target.cpp spirv_target.cpp
          targets.cpp trace_target.cpp
  PUBLIC replay_disassembly replay_model
  PRIVATE fuzz_parsers)
vkscope_library(fuzz_mutators SOURCES fuzzer.cpp record_mutator.cpp shader_mutator.cpp PUBLIC fuzz_targets)
add_executable(vkscope_fuzz_seeds seeds.cpp)
set_target_properties(vkscope_fuzz_seeds PROPERTIES OUTPUT_NAME vkscope-fuzz-seeds)
target_include_directories(vkscope_fuzz_seeds SYSTEM PRIVATE ${VKSCOPE_ZSTD_INCLUDE})
target_link_libraries(vkscope_fuzz_seeds PRIVATE fuzz_targets ${VKSCOPE_ZSTD})

if(NOT VKSCOPE_SANITIZER MATCHES fuzzer)
  add_dependencies(fuzz_parsers protocol)
  foreach(target fuzz_parsers fuzz_targets fuzz_mutators vkscope_fuzz_seeds)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
  vkscope_test(fuzz_test SOURCES findings_test.cpp LINK fuzz_targets)
  target_compile_definitions(fuzz_test PRIVATE VKSCOPE_FINDINGS="${CMAKE_CURRENT_SOURCE_DIR}/findings")
  vkscope_pytest(limits_test test_limits.py)
  return()
endif()

add_custom_target(fuzz_fault_codes DEPENDS ${PROJECT_BINARY_DIR}/protocol/generated/protocol/fault_code.h)
add_dependencies(fuzz_parsers fuzz_fault_codes)
# Every unknown word is compared with all the known ones, and to trace that would take most of the time.
set_source_files_properties(${PROJECT_SOURCE_DIR}/protocol/spelling.cpp
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
# What the mutators compare is no guide to the parsers.
target_compile_options(fuzz_mutators PRIVATE -fno-sanitize=fuzzer-no-link)
add_executable(vkscope_fuzzer $<TARGET_OBJECTS:fuzz_mutators>)
set_target_properties(vkscope_fuzzer PROPERTIES OUTPUT_NAME vkscope-fuzzer LINKER_LANGUAGE CXX)
target_link_libraries(vkscope_fuzzer PRIVATE fuzz_targets)
target_link_options(vkscope_fuzzer PRIVATE -fsanitize=fuzzer)
