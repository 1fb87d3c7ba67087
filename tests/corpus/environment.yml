# The programs that only `./dev corpus` runs. It creates this when one of them is asked for; see docs/corpus.md.
name: vkscope-corpus
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - ffmpeg=9
  - gguf
  - gtk4
  - llama.cpp=9222=cpu*
  - numpy
  - pygfx
