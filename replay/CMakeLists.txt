foreach(folder base api spirv trace state capture model image launch engine)
  add_subdirectory(${folder})
endforeach()
