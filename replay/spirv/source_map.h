// Finds the source files in a module's debug information, and the line that each instruction came from.
#pragma once

#include <string>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

struct SourceFile {
  std::string name;      // As the compiler was given it. Empty for a disassembly.
  std::string language;  // "glsl", "hlsl", "slang", "wgsl", "spirv", or empty.
  // Its line N is the one that the compiler called N. Nothing when the module only names the file.
  std::optional<std::string> text;
};

struct SourceLine {
  uint32_t file = 0;
  uint32_t line = 0;  // From 1. Zero for none.

  auto operator<=>(const SourceLine&) const = default;
};

struct SourceMap {
  std::vector<SourceFile> files;
  // For each instruction of the module's `functions`. One that has no line of its own takes a neighbour's.
  std::vector<SourceLine> lines;
};

// From OpLine or NonSemantic.Shader.DebugInfo.100. Nothing when no instruction has a line.
std::optional<SourceMap> mapSource(const Module& module);

}  // namespace vkscope::spirv
