// Scenes of two frames that use optional features, each captured whole and from its second frame.
#pragma once

#include "tests/scenes/scene.h"

namespace vkscope::scenes {

// Runs the test twice. `chained` are the feature structures of its extensions.
template <class... Chained>
Options startOrMiddle(Options options, Chained... chained) {
  SUBCASE("from the start") {}
  SUBCASE("from the middle") { options.frames = "2"; }
  options.features = [own = options.features, chained...](Features& features) mutable {
    own(features);
    ((chained.pNext = std::exchange(features.vulkan13.pNext, &chained)), ...);
  };
  return options;
}

inline Trace twoFrames(Scene& scene, const std::function<void(uint32_t frame)>& record) {
  for (const uint32_t frame : {1, 2}) {
    record(frame);
    scene.endFrame();
  }
  return scene.captureAndOpen();
}

// Just after the action of this kind and number, from 0, in the second frame.
inline Where after(Trace& trace, protocol::NodeKind kind, size_t number) {
  return {.at = trace.paths(kind, "frame2").at(number)};
}
inline Where afterDraw(Trace& trace, size_t number) { return after(trace, protocol::NodeKind::Draw, number); }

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

}  // namespace vkscope::scenes
