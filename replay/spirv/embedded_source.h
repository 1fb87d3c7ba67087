// What a module's debug information says of how it was compiled.
#pragma once

#include "replay/spirv/source_map.h"

namespace vkscope::spirv {

struct EmbeddedSource {
  // Those of `mapSource`, but as the compiler read them: with their preambles, and before #line directives move lines.
  std::vector<SourceFile> files;
  std::string main;
  std::vector<std::string> processes;  // glslang's options: "define-macro N=4", "auto-map-bindings".
  bool nonSemantic = false;            // It has NonSemantic.Shader.DebugInfo.
  std::string language;                // As in a SourceFile.
};

EmbeddedSource embeddedSource(const Module& module);

}  // namespace vkscope::spirv
