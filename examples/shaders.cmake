# Compiles each shader in a folder, with debug information and its source text, into the target's "shaders.h".
# There, lighting.frag is shaders::lighting_frag. Sources are named relative to the project's root.
# It is -g, not -gVS, whose output from glslang 12 and 16 fails spirv-val with wrong source positions.
function(example_shaders target folder)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.vert ${folder}/*.frag ${folder}/*.comp)
  file(GLOB included CONFIGURE_DEPENDS ${folder}/*.glsl)
  set(entries "")
  foreach(source ${sources})
    cmake_path(GET source FILENAME file)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER ${file} name)
    add_custom_command(
      OUTPUT ${out}/${file}.inc
      COMMAND ${VKSCOPE_GLSLANG} --quiet --target-env vulkan1.2 -g -x -o ${out}/${file}.inc ${relative}
      DEPENDS ${source} ${included}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      COMMENT "Compiling ${relative}"
      VERBATIM)
    target_sources(${target} PRIVATE ${out}/${file}.inc)
    string(APPEND entries "inline constexpr uint32_t ${name}_words[] = {\n#include \"${file}.inc\"\n};\n"
           "inline constexpr gpu::Shader ${name}{\"${file}\", ${name}_words};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${out}/shaders.h
       CONTENT "#pragma once\n#include \"gpu/pipeline.h\"\nnamespace shaders {\n${entries}}\n")
  target_include_directories(${target} SYSTEM PRIVATE ${out})
endfunction()
