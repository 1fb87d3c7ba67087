# What `cmake --install` puts in a prefix: bin/vkscope, its parts in lib/vkscope, include/vkscope.h, and the VS Code extension.
set(parts lib/vkscope)
install(TARGETS vkscope DESTINATION bin)
install(TARGETS vkscope_layout vkscope_probe vkscope_worker DESTINATION ${parts})
install(TARGETS vkscope_layer DESTINATION ${parts}/capture)
install(DIRECTORY ${VKSCOPE_PARTS}/capture DESTINATION ${parts} FILES_MATCHING PATTERN *.json)
install(FILES replay/capture/vkscope.h DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/vkscope)

# An earlier installation's driver, libraries and views would otherwise stay in use, or pile up.
install(CODE [[
  set(parts "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/vkscope")
  file(REMOVE_RECURSE "${parts}/libraries" "${parts}/validation" "${parts}/lavapipe.json" "${parts}/views"
       "${parts}/libstdc++.version")
]])
if(TARGET vkscope_views)
  install(DIRECTORY ${VKSCOPE_PARTS}/views DESTINATION ${parts})
  install(FILES ${VKSCOPE_EXTENSION} DESTINATION share/vkscope)
endif()
if(NOT VKSCOPE_ENVIRONMENT)
  return()
endif()

install(DIRECTORY ${PROJECT_BINARY_DIR}/manifests/ DESTINATION ${parts})
install(DIRECTORY ${VKSCOPE_PARTS}/fonts DESTINATION ${parts})
# This reserves room for the run paths that relocate.cmake writes.
set_target_properties(vkscope vkscope_layout vkscope_worker PROPERTIES INSTALL_RPATH $ORIGIN/../lib/vkscope/libraries)
install(CODE "
  set(CMAKE_OBJDUMP [[${CMAKE_OBJDUMP}]])
  set(python [[${Python3_EXECUTABLE}]])
  set(environment [[${VKSCOPE_ENVIRONMENT}]])
  set(built_programs [[$<TARGET_FILE:vkscope>]] [[$<TARGET_FILE:vkscope_layout>]] [[$<TARGET_FILE:vkscope_worker>]])
  set(loaded_libraries [[${VKSCOPE_DRIVER_LIBRARY}]] [[${VKSCOPE_VALIDATION_LIBRARY}]] [[${VKSCOPE_SHADER_COMPILER}]])
  set(layer [[$<TARGET_FILE_NAME:vkscope_layer>]])
")
install(SCRIPT cmake/relocate.cmake)
