if(VKSCOPE_ENVIRONMENT)
  add_test(NAME neovim_test
           COMMAND ${VKSCOPE_ENVIRONMENT}/bin/nvim --clean --headless -l ${CMAKE_CURRENT_SOURCE_DIR}/neovim_test.lua)
  vkscope_isolate_test(neovim_test)
endif()
