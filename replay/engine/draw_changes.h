// How a draw that is recorded again differs from the program's.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <compare>
#include <functional>
#include <optional>
#include <vector>

namespace vkscope::spirv {
class Module;
}

namespace vkscope::engine {

// What is left empty stays as the program had it. Each distinct value costs a pipeline for each of the program's.
struct DrawState {
  enum class Fragment : uint8_t {
    Own,        // The program's shader, or none if it has none.
    OwnLate,    // The same without forced early tests, so that a query does not count what it discards.
    Plain,      // Writes `plainColor` to location 0, and never discards. It also turns alpha to coverage off.
    GivenCode,  // `fragmentCode`, whose entry point is "main".
  };
  enum class Blend : uint8_t { Own, Off, Add };  // The last two also turn the logic operation off.

  // The same for both faces, with every bit compared and written. The reference is in DrawChanges.
  struct Stencil {
    VkCompareOp compare = VK_COMPARE_OP_ALWAYS;
    VkStencilOp pass = VK_STENCIL_OP_KEEP;
    VkStencilOp fail = VK_STENCIL_OP_KEEP;
    VkStencilOp depthFail = VK_STENCIL_OP_KEEP;

    auto operator<=>(const Stencil&) const = default;
  };

  // Attachments other than the program's. Colour attachments get every channel and no blending, unless `writeMask` and
  // `blend` say otherwise. A draw with shader objects needs dynamic rendering; one that reads input attachments needs a
  // render pass that has them.
  struct Target {
    VkRenderPass renderPass = VK_NULL_HANDLE;  // The driver's, which outlives the variants. Null for dynamic rendering.
    uint32_t subpass = 0;
    std::vector<VkFormat> colors;  // With a render pass, only their number counts.
    VkFormat depth = VK_FORMAT_UNDEFINED;
    VkFormat stencil = VK_FORMAT_UNDEFINED;
    uint32_t viewMask = 0;
    std::optional<VkSampleCountFlagBits> samples;

    auto operator<=>(const Target&) const = default;
  };

  bool keepStores = false;  // Otherwise no stage writes to a buffer or an image, and an atomic only reads.
  Fragment fragment = Fragment::Own;
  std::array<float, 4> plainColor{1, 1, 1, 1};
  std::vector<uint32_t> fragmentCode;
  std::optional<uint32_t> mark;  // The location at which the program's fragment shader does `spirv::markFragments`.
  // Changes each of the program's modules last, and the plain shader. It outlives the variants.
  const std::function<void(spirv::Module&)>* probe = nullptr;

  std::optional<VkCullModeFlags> cullMode;
  std::optional<VkPolygonMode> polygonMode;  // Other than fill, it needs `features.fillModeNonSolid`.
  std::optional<bool> depthClamp;            // It needs `features.depthClamp`. Clamping turns depth clipping off.
  std::optional<VkSampleMask> sampleMask;    // Of the first 32 samples.
  std::optional<bool> alphaToCoverage;

  std::optional<bool> depthBoundsTest;
  std::optional<bool> depthTest;
  std::optional<bool> depthWrite;
  std::optional<VkCompareOp> depthCompare;  // Give it, and `depthWrite`, when you turn the test on.
  std::optional<bool> stencilTest;
  std::optional<Stencil> stencil;  // Give it when you turn the test on.
  bool stencilWrite = true;        // False makes the write masks zero.

  std::optional<VkColorComponentFlags> writeMask;  // Of every colour attachment.
  Blend blend = Blend::Own;
  std::optional<Target> target;

  auto operator<=>(const DrawState&) const = default;

  // These two return the state, so that they chain.
  DrawState& withoutTests() {
    depthBoundsTest = depthTest = stencilTest = false;
    return *this;
  }
  DrawState& withoutWrites() {
    depthWrite = stencilWrite = false;
    writeMask = 0;
    return *this;
  }
};

// Other values of the rest cost no new pipeline.
struct DrawChanges {
  DrawState state;
  std::optional<VkRect2D> scissor;  // Of every viewport. It must lie in the render area.
  bool withinOwnScissor = false;    // Each of the program's scissors is cut down to `scissor`, not replaced by it.
  uint32_t stencilReference = 0;    // With `state.stencil`.
};

}  // namespace vkscope::engine
