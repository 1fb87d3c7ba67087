// For scenes that record their own rendering and draws, where a Pass would do too much.
#pragma once

#include "tests/scenes/pass.h"

namespace vkscope::scenes {

inline VkRenderingAttachmentInfo cleared(const Image& image, Color color, VkImageLayout layout) {
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = image.view,
          .imageLayout = layout,
          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
          .clearValue = clearValueOf(color)};
}

// Unlike a Pass, it sets no state.
inline void beginRendering(VkCommandBuffer commands, const std::vector<VkRenderingAttachmentInfo>& colors,
                           const VkRenderingAttachmentInfo* depth = nullptr, uint32_t viewMask = 0) {
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .renderArea = {.extent = {kSide, kSide}},
                             .layerCount = 1,
                             .viewMask = viewMask,
                             .colorAttachmentCount = countOf(colors),
                             .pColorAttachments = colors.data(),
                             .pDepthAttachment = depth};
  vkCmdBeginRendering(commands, &info);
}

inline constexpr VkViewport kViewport{0, 0, kSide, kSide, 0, 1};

inline VkRect2D scissorOf(Rect rect) { return {{int32_t(rect.x), int32_t(rect.y)}, {rect.width, rect.height}}; }

// And the scissor, to all of an image of the usual size.
inline void setViewport(VkCommandBuffer commands) {
  const VkRect2D scissor = scissorOf(kAll);
  vkCmdSetViewport(commands, 0, 1, &kViewport);
  vkCmdSetScissor(commands, 0, 1, &scissor);
}

// The columns that kColumnShader fills.
inline Rect columns(uint32_t first, uint32_t count = 1) { return {.x = 2 * first, .width = 2 * count}; }

// For a Draw: each six vertices fill the next of eight columns, and each instance moves them on by one.
inline constexpr const char* kColumnShader = R"(
  layout(push_constant) uniform Constants { vec4 corners, color; };
  layout(location = 0) flat out vec4 shade;
  const vec2 kCorners[] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
  void main() {
    vec2 corner = kCorners[gl_VertexIndex % 6];
    gl_Position = vec4((gl_VertexIndex / 6 + gl_InstanceIndex + corner.x) / 4 - 1, corner.y * 2 - 1, 0.5, 1);
    shade = color;
  })";

inline Draw inColumns(Color color, std::function<void(VkCommandBuffer)> issue) {
  return {.color = color, .vertex = kColumnShader, .issue = std::move(issue)};
}

}  // namespace vkscope::scenes
