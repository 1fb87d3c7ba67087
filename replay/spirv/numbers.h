// Numbers of SPIR-V that older headers lack, and those that every reader of a module shares.
#pragma once

#include <cstdint>

namespace vkscope::spirv {

inline constexpr uint32_t kWordBytes = sizeof(uint32_t);
// How far types and chains of pointers are followed. A malformed module may have a loop.
inline constexpr uint32_t kDeepest = 64;

inline constexpr uint32_t kOpTypeUntypedPointer = 4417;
inline constexpr uint32_t kOpUntypedVariable = 4418;
inline constexpr uint32_t kOpExtInstWithForwardRefs = 4433;
inline constexpr uint32_t kOpCooperativeMatrixLoad = 4457;
inline constexpr uint32_t kOpCooperativeMatrixStore = 4458;
inline constexpr uint32_t kOpCooperativeMatrixMulAdd = 4459;

// Of GLSL.std.450. They write through their second operand.
inline constexpr uint32_t kModf = 35, kFrexp = 51;

}  // namespace vkscope::spirv
