// The words that GLSL, HLSL, NumPy and PyTorch have for numbers, vectors and matrices.
#pragma once

#include <map>

#include "replay/spirv/value_type.h"

namespace vkscope::plugins::buffers {

struct NumbersShape {
  spirv::Scalar scalar = spirv::Scalar::Float32;
  uint32_t rows = 1;
  uint32_t columns = 1;
};

const std::map<std::string, NumbersShape, std::less<>>& typeWords();

// Of a tensor, in any case: "half", "torch.bfloat16", "F32". Fails with InvalidParams, naming the nearest word.
spirv::Scalar scalarNamed(std::string_view word);

}  // namespace vkscope::plugins::buffers
