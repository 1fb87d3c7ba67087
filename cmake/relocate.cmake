# Runs at install time, and frees the installation from the conda environment. install.cmake sets the variables.
cmake_policy(VERSION 3.25...4.3)

file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${built_programs}
  MODULES ${loaded_libraries}
  RESOLVED_DEPENDENCIES_VAR needed
  # glibc is the system's.
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so")

# Copied under the name that is asked for, which in the environment is often a link.
file(MAKE_DIRECTORY "${parts}/libraries")
foreach(library IN LISTS needed loaded_libraries)
  cmake_path(IS_PREFIX environment "${library}" NORMALIZE ours)
  if(NOT ours)
    message(FATAL_ERROR "${library} is needed, but is not part of the environment; add its package to environment.yml")
  endif()
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${parts}/libraries/${name}")
  file(READ_ELF "${library}" RPATH rpath RUNPATH runpath)
  if(rpath OR runpath)
    file(RPATH_SET FILE "${parts}/libraries/${name}" NEW_RPATH "$ORIGIN")
  endif()
  unset(rpath)
  unset(runpath)
endforeach()

# Conda's compiler adds a run path into the environment, which CMake does not know of and so leaves in.
file(RPATH_SET FILE "${parts}/../../bin/vkscope" NEW_RPATH "$ORIGIN/../lib/vkscope/libraries")
file(RPATH_SET FILE "${parts}/vkscope-layout" NEW_RPATH "$ORIGIN/libraries")
file(RPATH_SET FILE "${parts}/vkscope-worker" NEW_RPATH "$ORIGIN/libraries")
file(RPATH_REMOVE FILE "${parts}/capture/${layer}")
file(RPATH_REMOVE FILE "${parts}/vkscope-probe")

# Such as libstdc++.so.6.0.36, for installation::newerCxxRuntime.
file(REAL_PATH "${environment}/lib/libstdc++.so.6" runtime)
cmake_path(GET runtime FILENAME runtime)
file(WRITE "${parts}/libstdc++.version" "${runtime}\n")

execute_process(
  COMMAND "${python}" -B "${CMAKE_CURRENT_LIST_DIR}/relocate.py" "${environment}" "${parts}/libraries"
          "${parts}/../../bin/vkscope" "${parts}/vkscope-layout" "${parts}/vkscope-worker"
  COMMAND_ERROR_IS_FATAL ANY)
