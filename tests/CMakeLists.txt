# How tests are declared and the environment that they run in. Every folder below with a CMakeLists.txt is added.
find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)
# A test is compiled alone, so that changing one is quick.
set(CMAKE_UNITY_BUILD OFF)

if(VKSCOPE_ENVIRONMENT)
  set(VKSCOPE_TEST_DRIVER ${VKSCOPE_PARTS}/lavapipe.json)
else()
  find_file(VKSCOPE_TEST_DRIVER NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
            PATH_SUFFIXES share/vulkan/icd.d REQUIRED)
endif()

# Tests see one driver, none of the machine's layers or the user's plugins, and the same random numbers every time. They
# leave the home folder alone.
function(vkscope_isolate_test name)
  set(changes
    VKSCOPE_BUILD=set:${PROJECT_BINARY_DIR}
    VK_DRIVER_FILES=set:${VKSCOPE_TEST_DRIVER}
    VK_LOADER_LAYERS_DISABLE=set:~implicit~
    VK_ICD_FILENAMES=unset: VK_INSTANCE_LAYERS=unset: VK_LOADER_LAYERS_ENABLE=unset: VK_LAYER_PATH=unset:
    MESA_SHADER_CACHE_DIR=set:${PROJECT_BINARY_DIR}/cache
    XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/cache
    VKSCOPE_NO_PLUGINS=set:1
    PYTHONDONTWRITEBYTECODE=set:1
    RC_PARAMS=set:seed=1)
  if(VKSCOPE_ENVIRONMENT)
    list(APPEND changes PATH=path_list_prepend:${VKSCOPE_ENVIRONMENT}/bin)
  endif()
  set(seconds 600)
  if(VKSCOPE_SANITIZER MATCHES address)
    set(seconds 1800)
    set(log "log_path='${PROJECT_BINARY_DIR}/reports/${name}':log_exe_name=1")
    list(APPEND changes
      VKSCOPE_SANITIZED=set:1
      # Programs that were built without the runtime load it late, with the layer.
      ASAN_OPTIONS=set:${log}:verify_asan_link_order=0:detect_odr_violation=0:allocator_may_return_null=1
      UBSAN_OPTIONS=set:${log}:print_stacktrace=1
      "LSAN_OPTIONS=set:suppressions='${PROJECT_SOURCE_DIR}/tests/support/leaks.txt':print_suppressions=0"
      # A leak's stack is lost with its library.
      VK_LOADER_DISABLE_DYNAMIC_LIBRARY_UNLOADING=set:1)
  endif()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/cache)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${changes}" TIMEOUT ${seconds} SKIP_RETURN_CODE 77)
endfunction()

# A doctest program in bin/, where it finds vkscope's parts as the real program does. LINK may name `rapidcheck`.
# NEEDS names targets that the test runs or loads.
function(vkscope_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK;NEEDS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE test_support ${ARG_LINK})
  # The cases only call the product, and optimising them would double the time to compile them.
  target_compile_options(${name} PRIVATE -O0)
  if(ARG_NEEDS)
    add_dependencies(${name} ${ARG_NEEDS})
  endif()
  add_test(NAME ${name} COMMAND ${name})
  vkscope_isolate_test(${name})
endfunction()

# A Vulkan program for tests to capture, written with the examples' library. In bin/, its name has dashes.
function(vkscope_subject name)
  add_executable(${name} ${ARGN})
  string(REPLACE _ - program ${name})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${program})
  target_link_libraries(${name} PRIVATE example_gpu)
endfunction()

# Runs pytest on a file or folder, given from the calling folder. Only the conda environment has what these tests import.
function(vkscope_pytest name path)
  if(NOT VKSCOPE_ENVIRONMENT)
    return()
  endif()
  cmake_path(ABSOLUTE_PATH path NORMALIZE)
  add_test(NAME ${name} COMMAND ${VKSCOPE_ENVIRONMENT}/bin/python -m pytest -q -rfEs -p no:cacheprovider ${path}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  vkscope_isolate_test(${name})
endfunction()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(FILTER lists INCLUDE REGEX /)
list(TRANSFORM lists REPLACE /CMakeLists.txt "" OUTPUT_VARIABLE folders)
if(scenes IN_LIST folders)
  list(PREPEND folders scenes)
endif()
list(PREPEND folders support)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
