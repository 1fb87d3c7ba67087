# Bundles the web views into lib/vkscope/views, and packages the VS Code extension as share/vkscope/vkscope.vsix.
# Both need the conda environment's Node.js.
set(folder ${VKSCOPE_PARTS}/views)
set(VKSCOPE_EXTENSION ${PROJECT_BINARY_DIR}/share/vkscope/vkscope.vsix)
if(VKSCOPE_ENVIRONMENT)
  find_program(VKSCOPE_NPM npm PATHS ${VKSCOPE_ENVIRONMENT}/bin NO_DEFAULT_PATH)
endif()
if(NOT VKSCOPE_NPM)
  message(NOTICE "The web views and the VS Code extension are left out: they are built with the conda environment's npm.")
  file(REMOVE_RECURSE ${folder} ${VKSCOPE_EXTENSION})
  return()
endif()

set(editors ${PROJECT_SOURCE_DIR}/editors)
set(npm ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${VKSCOPE_ENVIRONMENT}/bin -- ${VKSCOPE_NPM})
# Node.js looks for packages beside the source, so they and the generated types are kept there. git ignores both.
add_custom_command(
  OUTPUT ${editors}/node_modules/.package-lock.json
  COMMAND ${npm} ci --include=dev --loglevel=error
  WORKING_DIRECTORY ${editors}
  DEPENDS ${editors}/package-lock.json
  COMMENT "Installing the views' packages"
  VERBATIM)
set(types ${PROJECT_BINARY_DIR}/protocol/generated/protocol/methods.ts)
add_custom_command(
  OUTPUT ${editors}/generated/methods.ts
  COMMAND ${CMAKE_COMMAND} -E copy ${types} ${editors}/generated/methods.ts
  DEPENDS ${types}
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${editors}/views/*)
add_custom_command(
  OUTPUT ${folder}/browser.js
  COMMAND ${npm} run --silent bundle -- --outdir=${folder}
  WORKING_DIRECTORY ${editors}
  DEPENDS ${editors}/node_modules/.package-lock.json ${editors}/generated/methods.ts ${editors}/package.json
          ${editors}/tsconfig.json ${sources}
  COMMENT "Bundling the views"
  VERBATIM)
add_custom_target(vkscope_views DEPENDS ${folder}/browser.js)
add_dependencies(vkscope_views protocol)

# vsce finds every pattern of "files" unused when the path of the build folder has brackets.
set(staged ${PROJECT_BINARY_DIR}/extension)
set(check_schema ${PROJECT_SOURCE_DIR}/plugins/insights/check/vkscope.schema.json)
file(MAKE_DIRECTORY ${staged} ${PROJECT_BINARY_DIR}/share/vkscope)
file(GLOB_RECURSE extension_sources CONFIGURE_DEPENDS ${editors}/vscode/*)
add_custom_command(
  OUTPUT ${VKSCOPE_EXTENSION}
  COMMAND ${npm} --prefix ${editors} run --silent bundle:extension -- --outdir=${staged}
  COMMAND ${npm} --prefix ${editors} run --silent bundle:page -- --outdir=${staged}/page
  COMMAND ${CMAKE_COMMAND} -E copy ${editors}/vscode/package.json ${editors}/vscode/README.md
          ${PROJECT_SOURCE_DIR}/LICENSE ${check_schema} ${staged}
  COMMAND ${VKSCOPE_ENVIRONMENT}/bin/node ${editors}/node_modules/.bin/vsce package --no-dependencies
          --allow-missing-repository --allow-unused-files-pattern --out ${VKSCOPE_EXTENSION}
  WORKING_DIRECTORY ${staged}
  DEPENDS ${folder}/browser.js ${extension_sources} ${PROJECT_SOURCE_DIR}/LICENSE ${check_schema}
  COMMENT "Packaging the VS Code extension"
  VERBATIM)
add_custom_target(vkscope_vscode DEPENDS ${VKSCOPE_EXTENSION})
add_dependencies(vkscope_vscode vkscope_views)
add_dependencies(vkscope vkscope_vscode)
