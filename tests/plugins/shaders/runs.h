// Spells a shader's run for comparison. Replays run under the validation layer, which gives every rewritten module to
// spirv-val; `Trace::words` fails on what that layer has logged.
#pragma once

#include <algorithm>

#include "protocol/parts/shader_debug.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {

using protocol::DebugShader;
using protocol::NodeKind;

// A shader whose own first line is line 1.
inline std::string withLines(const std::string& source, const std::string& options = "-g") {
  return text("// glslang {}\n#version 460\n#line 0\n{}", options, source);
}

// "a:1,b:[2,3]", in the order of the names.
inline std::string plain(const protocol::Json& object) {
  std::string words;
  for (const char letter : object.text)
    if (letter != '"' && letter != '{' && letter != '}') words += letter;
  return words;
}

// "LINE VALUES" for each step that wrote something.
inline Strings writesOf(const protocol::ShaderRun& run) {
  Strings writes;
  for (const protocol::ShaderStep& step : run.steps)
    if (step.values.text != "{}") writes.push_back(text("{} {}", step.line, plain(step.values)));
  return writes;
}

// With no line twice in a row.
inline Words linesOf(const protocol::ShaderRun& run) {
  Words lines;
  for (const protocol::ShaderStep& step : run.steps)
    if (lines.empty() || lines.back() != step.line) lines.push_back(step.line);
  return lines;
}

}  // namespace vkscope::scenes
