file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(dis)?assembly.cpp$")
vkscope_library(replay_spirv SOURCES ${sources} PUBLIC replay_base)
target_include_directories(replay_spirv SYSTEM PUBLIC ${VKSCOPE_SPIRV_INCLUDE})
# It is the one source that asks the header for its functions.
set_source_files_properties(module.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Apart, because the capture layer links the rest.
vkscope_library(replay_disassembly SOURCES assembly.cpp disassembly.cpp PUBLIC replay_spirv PRIVATE ${VKSCOPE_SPIRV_TOOLS})
target_include_directories(replay_disassembly SYSTEM PRIVATE ${VKSCOPE_SPIRV_TOOLS_INCLUDE})
