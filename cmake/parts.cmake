# The embedded driver and validation layer. They come with the conda environment; a system build uses the system's.
cmake_path(GET Vulkan_LIBRARY PARENT_PATH loader_folder)
cmake_path(GET loader_folder PARENT_PATH loader_prefix)
if(NOT EXISTS ${loader_prefix}/conda-meta)
  return()
endif()
set(VKSCOPE_ENVIRONMENT ${loader_prefix})

# Writes a copy of a manifest that names another library. `section` is "ICD" or "layer".
function(vkscope_write_manifest from section library to)
  file(READ ${from} manifest)
  string(JSON manifest SET "${manifest}" ${section} library_path "\"${library}\"")
  file(CONFIGURE OUTPUT ${to} CONTENT "@manifest@\n" @ONLY)
endfunction()

# Each manifest is written twice: for the build tree it names the environment's library by its full path, since a bare
# name may find the system's older one; for an installation it names the copy in lib/vkscope/libraries, as relocate.py
# renames that.
set(VKSCOPE_DRIVER_LIBRARY ${VKSCOPE_ENVIRONMENT}/lib/libvulkan_lvp.so)
set(from ${VKSCOPE_ENVIRONMENT}/share/vulkan/icd.d/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json)
vkscope_write_manifest(${from} ICD ${VKSCOPE_DRIVER_LIBRARY} ${VKSCOPE_PARTS}/lavapipe.json)
vkscope_write_manifest(${from} ICD ./libraries/vksvulkan_lvp.so ${PROJECT_BINARY_DIR}/manifests/lavapipe.json)

# For edited shaders. An installation has it among the libraries, where its run path finds those that it needs.
set(VKSCOPE_SHADER_COMPILER ${VKSCOPE_ENVIRONMENT}/bin/glslang)
file(MAKE_DIRECTORY ${VKSCOPE_PARTS}/libraries)
file(CREATE_LINK ${VKSCOPE_SHADER_COMPILER} ${VKSCOPE_PARTS}/libraries/glslang SYMBOLIC)

set(VKSCOPE_VALIDATION_LIBRARY ${VKSCOPE_ENVIRONMENT}/lib/libVkLayer_khronos_validation.so)
set(name VkLayer_khronos_validation.json)
set(from ${VKSCOPE_ENVIRONMENT}/share/vulkan/explicit_layer.d/${name})
vkscope_write_manifest(${from} layer ${VKSCOPE_VALIDATION_LIBRARY} ${VKSCOPE_PARTS}/validation/${name})
vkscope_write_manifest(${from} layer ../libraries/vksVkLayer_khronos_validation.so
                       ${PROJECT_BINARY_DIR}/manifests/validation/${name})
