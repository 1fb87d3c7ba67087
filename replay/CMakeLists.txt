foreach(folder base api spirv trace state device capture model image launch engine)
  add_subdirectory(${folder})
endforeach()
