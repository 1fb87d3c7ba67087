// Small shaders that many scenes use.
#pragma once

namespace vkscope::scenes {

// For the first 16 words: binding 1 = binding 0 + the push constant.
inline constexpr const char* kAddShader = R"(
  layout(local_size_x = 16) in;
  layout(binding = 0) readonly buffer Source { uint source[]; };
  layout(binding = 1) writeonly buffer Result { uint result[]; };
  layout(push_constant) uniform Constants { uint amount; };
  void main() { result[gl_GlobalInvocationID.x] = source[gl_GlobalInvocationID.x] + amount; })";

// For the first 16 words: binding 0 += the push constant.
inline constexpr const char* kAccumulateShader = R"(
  layout(local_size_x = 16) in;
  layout(binding = 0) buffer Totals { uint totals[]; };
  layout(push_constant) uniform Constants { uint amount; };
  void main() { totals[gl_GlobalInvocationID.x] += amount; })";

// Fragment shaders that give the texel at their own pixel of binding 0: a sampled image, or an input attachment with
// red and blue exchanged.
inline constexpr const char* kFetchShader = R"(
  layout(binding = 0) uniform sampler2D source;
  layout(location = 0) out vec4 color;
  void main() { color = texelFetch(source, ivec2(gl_FragCoord.xy), 0); })";
inline constexpr const char* kSwapInputShader = R"(
  layout(binding = 0, input_attachment_index = 0) uniform subpassInput source;
  layout(location = 0) out vec4 color;
  void main() { color = subpassLoad(source).bgra; })";

inline constexpr const char* kWhiteShader = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }";

}  // namespace vkscope::scenes
