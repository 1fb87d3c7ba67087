// Other SPIR-V for a trace's shaders. It goes into a model before anything reads that, so no reader knows of edits.
#pragma once

#include <cstdint>
#include <vector>

namespace vkscope::model {

class Model;

// For every module, inline stage and shader object that was created from `original`.
struct CodeEdit {
  std::vector<uint32_t> original;
  std::vector<uint32_t> code;
};
using CodeEdits = std::vector<CodeEdit>;

// The model has just been opened. It then points into the edits.
void replaceCode(Model& model, const CodeEdits& edits);

}  // namespace vkscope::model
