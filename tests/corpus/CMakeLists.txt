# Whole, unmodified programs, captured and replayed through the vkscope command.
foreach(program compute demo elsewhere runner vkcube wgpu)
  vkscope_pytest(corpus_${program} test_${program}.py)
endforeach()
