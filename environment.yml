# Everything that builds, lints and tests vkscope. `./dev` creates it; see docs/building.md.
name: vkscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain. The old sysroot keeps the layer loadable on older distributions.
  - gxx_linux-64=15
  - sysroot_linux-64=2.28
  - cmake>=3.25
  - ninja
  - ccache
  - mold
  - pkg-config
  - nodejs=22
  - python=3.12
  # Vulkan
  - libvulkan-headers=1.4.341
  - libvulkan-loader=1.4.341
  - vulkan-validation-layers=1.4.341
  - vulkan-tools=1.4.341
  - mesa-lavapipe=26
  - glslang
  - spirv-headers
  - spirv-tools
  # Libraries
  - cli11
  - cpp-httplib
  - elfutils
  - fmt
  - graphviz
  - libboost-headers
  - libedit
  - libpng
  - nlohmann_json
  - openexr
  - xxhash
  - zlib
  - zstd
  - zstd-static
  # Tests and lint
  - clang-22  # For the built-in headers, which clang-tools lacks.
  - clang-format=22
  - clang-tools=22
  - code-server
  - doctest
  - imagemagick
  - jsonschema
  - mypy
  - numpy
  - nvim
  - pillow
  - pytest
  - rapidcheck
  - ruff
  - selene
  - stylua
  - wgpu-py
