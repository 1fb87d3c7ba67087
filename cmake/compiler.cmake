# Language level, warnings, and the function that declares a folder's library.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Linkers do not escape spaces in their dependency files, which would relink on every build.
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")

# Sources are compiled twelve to a unit, which more than halves a whole build. So a name that is private to a source must
# be unique in its target. A source with options of its own is compiled alone.
option(CMAKE_UNITY_BUILD "Compile several sources as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
# gcc takes the sources of a unit for headers, where a private type could not be a member.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

option(VKSCOPE_WERROR "Treat warnings as errors" ON)
# Vulkan structures are written with designated initialisers that leave most members zero.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${VKSCOPE_WERROR}>:-Werror>
                    -ffunction-sections -fdata-sections)
# gcc 12 sees overlapping copies in plain assignments to a std::string (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

set(VKSCOPE_SANITIZER "" CACHE STRING "A value for -fsanitize, such as thread")
if(VKSCOPE_SANITIZER)
  # An enum in a trace, or from a newer driver, may hold any bits, and no build of ours assumes otherwise.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${VKSCOPE_SANITIZER};-fno-sanitize=enum>" -O1)
  add_link_options($<$<LINK_LANGUAGE:CXX>:-fsanitize=${VKSCOPE_SANITIZER}>)
endif()
if(VKSCOPE_SANITIZER MATCHES fuzzer)
  add_compile_options(-fno-sanitize-recover=all)
elseif(VKSCOPE_SANITIZER MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # The tests spend their time in the driver, so optimising would cost more than it saves.
  add_compile_options(-O0)
  # The layer brings the runtime into programs that were built without it.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-runtime-dir OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options($<$<LINK_LANGUAGE:CXX>:-shared-libasan> LINKER:-rpath,${runtime})
  # Unlike the environment's gcc, clang does not say where its libstdc++ is.
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH tools)
  add_link_options(LINKER:-rpath,${tools}/../lib)
endif()

# A top-level folder's headers are reachable only through a link to it in the build tree, which only that folder's
# targets export. So an include that runs against the layering does not compile.
function(vkscope_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REGEX REPLACE "/.*" "" top ${folder})
  set(root ${PROJECT_BINARY_DIR}/include/${top})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${top} ${root}/${top} SYMBOLIC)
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${root})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
