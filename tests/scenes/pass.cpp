#include "tests/scenes/pass.h"

#include <algorithm>
#include <bit>

#include "replay/base/text.h"
#include "tests/scenes/commands.h"
#include "tests/scenes/shaders.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kRectShader = R"(
  layout(push_constant) uniform Constants { vec4 corners, color; float depth; };
  layout(location = 0) flat out vec4 shade;
  const vec2 kCorners[] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
  void main() {
    gl_Position = vec4(mix(corners.xy, corners.zw, kCorners[gl_VertexIndex % 6]) * 2 - 1, depth, 1);
    shade = color;
  })";

std::string flatShader(size_t colors) {
  std::string outputs;
  std::string writes;
  for (size_t index = 0; index < colors; ++index) {
    outputs += text("layout(location = {0}) out vec4 color{0};\n", index);
    writes += text("color{} = shade; ", index);
  }
  return text("layout(location = 0) flat in vec4 shade;\n{}void main() {{ {}}}", outputs, writes);
}

Words constantsOf(const Draw& draw, VkExtent2D extent) {
  const Rect rect = draw.rect.width ? draw.rect : Rect{0, 0, extent.width, extent.height};
  const auto share = [](uint32_t part, uint32_t whole) { return static_cast<float>(part) / static_cast<float>(whole); };
  const auto [red, green, blue, alpha] = channelsOf(draw.color);
  Words words;
  for (const float value :
       {share(rect.x, extent.width), share(rect.y, extent.height), share(rect.x + rect.width, extent.width),
        share(rect.y + rect.height, extent.height), red, green, blue, alpha, draw.depth})
    words.push_back(std::bit_cast<uint32_t>(value));
  return words;
}

bool isColor(const Image& image) { return image.whole().aspectMask == VK_IMAGE_ASPECT_COLOR_BIT; }

}  // namespace

VkClearValue clearValueOf(Color color) {
  const auto [red, green, blue, alpha] = channelsOf(color);
  return {.color = {.float32 = {red, green, blue, alpha}}};
}

Draw fetching(const Image& image, Rect rect) {
  return {.rect = rect, .fragment = kFetchShader, .bindings = {sampled(image)}};
}

VkImageLayout Pass::Attachment::layout() const {
  return isColor(image) ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
}

uint32_t Pass::indexOf(const Image& image, VkAttachmentLoadOp loadIfNew) {
  for (uint32_t index = 0; index < attachments_.size(); ++index)
    if (attachments_[index].image.handle == image.handle) return index;
  attachments_.push_back({.image = image, .load = loadIfNew});
  return countOf(attachments_) - 1;
}

Pass& Pass::attach(const Image& image, VkAttachmentLoadOp load, VkClearValue clear) {
  const uint32_t index = indexOf(image);
  if (load != VK_ATTACHMENT_LOAD_OP_LOAD) {
    attachments_[index].load = load;
    attachments_[index].clear = clear;
  }
  if (isColor(image))
    sections_.back().colors.push_back(index);
  else
    sections_.back().depth = index;
  return *this;
}

Pass& Pass::clear(const Image& image) { return isColor(image) ? clear(image, kBlack) : clearDepth(image, 1); }

Pass& Pass::clear(const Image& image, Color color) {
  return attach(image, VK_ATTACHMENT_LOAD_OP_CLEAR, clearValueOf(color));
}

Pass& Pass::clearDepth(const Image& image, float depth, uint32_t stencil) {
  return attach(image, VK_ATTACHMENT_LOAD_OP_CLEAR, {.depthStencil = {depth, stencil}});
}

Pass& Pass::load(const Image& image) { return attach(image, VK_ATTACHMENT_LOAD_OP_LOAD, {}); }

Pass& Pass::discard(const Image& image) { return attach(image, VK_ATTACHMENT_LOAD_OP_DONT_CARE, {}); }

Pass& Pass::store(const Image& image) {
  const uint32_t index = indexOf(image);
  attachments_[index].store = VK_ATTACHMENT_STORE_OP_STORE;
  return *this;
}

Pass& Pass::resolve(const Image& from, const Image& to) {
  const uint32_t index = indexOf(to, VK_ATTACHMENT_LOAD_OP_DONT_CARE);
  sections_.back().resolves[indexOf(from)] = index;
  return store(to);
}

Pass& Pass::draw(const Draw& draw) {
  std::vector<uint32_t>& inputs = sections_.back().inputs;
  for (const Binding& binding : draw.bindings) {
    if (!binding.image) continue;
    if (binding.type != VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
      boundImages_.push_back(binding);
    else if (const uint32_t index = indexOf(*binding.image); std::ranges::count(inputs, index) == 0)
      inputs.push_back(index);
  }

  sections_.back().steps.emplace_back([this, draw](Commands& commands, const Target& target) {
    VkCommandBuffer handle = commands.commandBuffer();
    VkDescriptorSetLayout layout = setLayoutFor(device_, draw.bindings);
    graphicsPipeline(device_, draw.vertex.empty() ? kRectShader : draw.vertex,
                     draw.fragment.empty() ? flatShader(target.colors.size()) : draw.fragment, layout, target,
                     draw.adjust)
        .bind(handle, draw.bindings.empty() ? VK_NULL_HANDLE : descriptorSet(device_, layout, draw.bindings),
              constantsOf(draw, area().extent));
    if (draw.issue)
      draw.issue(handle);
    else
      vkCmdDraw(handle, draw.vertices, 1, 0, 0);
  });
  return *this;
}

Pass& Pass::then(std::function<void(Commands&)> step) {
  sections_.back().steps.emplace_back([step = std::move(step)](Commands& commands, const Target&) { step(commands); });
  return *this;
}

Pass& Pass::nextSubpass() {
  REQUIRE(style_ != PassStyle::Dynamic);
  sections_.emplace_back();
  return *this;
}

Pass& Pass::suspendAndResume() {
  REQUIRE(style_ == PassStyle::Dynamic);
  sections_.emplace_back();
  return *this;
}

Pass& Pass::inSecondaries() {
  sections_.back().secondaries = true;
  return *this;
}

VkRect2D Pass::area() const {
  const VkExtent3D extent = attachments_.at(0).image.extent;
  return {.extent = {extent.width, extent.height}};
}

Target Pass::targetOf(const Section& section) const {
  Target target;
  for (const uint32_t index : section.colors) {
    target.colors.push_back(attachments_[index].image.format);
    target.samples = attachments_[index].image.samples;
  }
  if (section.depth) {
    const Image& image = attachments_[*section.depth].image;
    if (image.whole().aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT) target.depth = image.format;
    if (image.whole().aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT) target.stencil = image.format;
    target.samples = image.samples;
  }
  return target;
}

}  // namespace vkscope::scenes
