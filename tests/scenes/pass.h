// Describes a render pass instance: its attachments, its subpasses and what it draws.
#pragma once

#include "tests/scenes/pipelines.h"

namespace vkscope::scenes {

class Commands;

enum class PassStyle : uint8_t {
  Dynamic,      // vkCmdBeginRendering
  RenderPass,   // vkCreateRenderPass
  RenderPass2,  // vkCreateRenderPass2 and the commands that go with it
  Imageless,    // As RenderPass, with an imageless framebuffer
};

VkClearValue clearValueOf(Color color);

// Without shaders of its own, a draw fills `rect` with `color` at `depth`. Shaders of its own find the push constants
// `vec4 corners, color; float depth;`, and a fragment shader finds the colour as its input 0.
struct Draw {
  Rect rect{0, 0, 0, 0};  // An empty one is the whole pass.
  Color color = kWhite;
  float depth = 0.5F;
  std::string vertex;
  std::string fragment;
  std::vector<Binding> bindings;  // Of set 0, numbered from 0. An `input` makes its image an input attachment.
  uint32_t vertices = 6;
  std::function<void(GraphicsState&)> adjust;
  // Takes the place of vkCmdDraw, once all is bound.
  std::function<void(VkCommandBuffer)> issue;
};

// Gives each pixel of `rect`, or of the whole pass, the texel that the image has there.
Draw fetching(const Image& image, Rect rect = {0, 0, 0, 0});

// An attachment belongs to the subpass in which it is named, and is stored only if `store` says so.
class Pass {
 public:
  Pass(Device& device, std::string name, PassStyle style) : device_(device), name_(std::move(name)), style_(style) {}

  // To black, or to the far plane.
  Pass& clear(const Image& image);
  Pass& clear(const Image& image, Color color);
  Pass& clearDepth(const Image& image, float depth, uint32_t stencil = 0);
  // Also brings an attachment of an earlier subpass into this one.
  Pass& load(const Image& image);
  Pass& discard(const Image& image);
  Pass& store(const Image& image);
  // At the end of this subpass. The result is stored.
  Pass& resolve(const Image& from, const Image& to);

  Pass& draw(const Draw& draw);
  Pass& drawRect(Rect rect, Color color, float depth = 0.5F) { return draw({rect, color, depth}); }
  // The top left half, in white.
  Pass& drawTriangle() { return draw({.vertices = 3}); }
  // Labels and raw commands among the draws.
  Pass& then(std::function<void(Commands&)> step);

  // Not in the dynamic style.
  Pass& nextSubpass();
  // Suspends the pass and resumes it in the next command buffer. Only in the dynamic style.
  Pass& suspendAndResume();
  // Each step of this subpass, or of this part of a suspended pass, goes in a secondary command buffer of its own.
  Pass& inSecondaries();

 private:
  friend class Commands;

  struct Attachment {
    Image image;
    VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
    VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    VkClearValue clear{};

    VkImageLayout layout() const;
  };
  using Step = std::function<void(Commands&, const Target&)>;
  // A subpass, or a part of a suspended pass. The numbers index `attachments_`.
  struct Section {
    std::vector<uint32_t> colors;
    std::map<uint32_t, uint32_t> resolves;
    std::vector<uint32_t> inputs;
    std::optional<uint32_t> depth;
    std::vector<Step> steps;
    bool secondaries = false;
  };

  uint32_t indexOf(const Image& image, VkAttachmentLoadOp loadIfNew = VK_ATTACHMENT_LOAD_OP_LOAD);
  Pass& attach(const Image& image, VkAttachmentLoadOp load, VkClearValue clear);
  VkRect2D area() const;
  Target targetOf(const Section& section) const;

  void recordInto(Commands& commands) const;
  void recordDynamic(Commands& commands) const;
  void recordSubpasses(Commands& commands) const;
  void recordSteps(Commands& commands, const Section& section, const Target& target, VkRenderingFlags flags) const;
  template <class Version>
  VkRenderPass makeRenderPass() const;
  VkFramebuffer makeFramebuffer(VkRenderPass renderPass, const std::vector<VkImageView>& views) const;

  Device& device_;
  std::string name_;
  PassStyle style_;
  std::vector<Attachment> attachments_;
  std::vector<Section> sections_{1};
  std::vector<Binding> boundImages_;
};

}  // namespace vkscope::scenes
