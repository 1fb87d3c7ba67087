// Recording and submitting: a reusable command buffer, its barriers and binds, and scopes for labels and passes.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "gpu/bindings.h"
#include "gpu/pipeline.h"
#include "gpu/resources.h"

namespace gpu {

inline constexpr Use kFragmentSample{VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, VK_ACCESS_2_SHADER_READ_BIT,
                                     VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
inline constexpr Use kComputeSample{VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, VK_ACCESS_2_SHADER_READ_BIT,
                                    VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
inline constexpr Use kComputeStorage{VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                                     VK_ACCESS_2_SHADER_READ_BIT | VK_ACCESS_2_SHADER_WRITE_BIT,
                                     VK_IMAGE_LAYOUT_GENERAL};
inline constexpr Use kTransferRead{VK_PIPELINE_STAGE_2_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_READ_BIT,
                                   VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
inline constexpr Use kTransferWrite{VK_PIPELINE_STAGE_2_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
inline constexpr Use kHostRead{VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT};
inline constexpr Use kAnyUse{VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                             VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};

// A command buffer with its own pool and fence.
class Commands {
 public:
  Commands(Device& device, const std::string& name);

  VkCommandBuffer handle() const { return buffer_; }
  const ExtensionFunctions& extensions() const { return device_.extensions(); }

  // The last submission must have been waited for.
  void begin();
  void end() const;
  // Inside a queue label, if one is given.
  void submit(const char* queueLabel = nullptr);
  // Returns at once if nothing was submitted.
  void wait() const;

  void barrier(const Use& before, const Use& after) const;
  void barrier(const Buffer& buffer, const Use& before, const Use& after) const;
  // Makes the image ready for a use, with a barrier unless it was last read in the same way.
  void prepare(Image& image, const Use& use) const;

  // Binds a pipeline and its sets from 0 on. bindSet and push then apply to that pipeline.
  void bind(const Pipeline& pipeline, std::initializer_list<DescriptorSet> sets = {});
  void bindSet(uint32_t index, const DescriptorSet& set) const;
  template <typename Constants>
  void push(const Constants& constants) const {
    vkCmdPushConstants(buffer_, bound_.layout, bound_.stages, 0, sizeof constants, &constants);
  }

  // Each copies through a staging buffer of its own. The caller adds the barrier after.
  Buffer upload(const std::string& name, std::span<const std::byte> bytes, VkBufferUsageFlags usage);
  Image upload(const std::string& name, std::span<const std::byte> texels, VkFormat format, VkExtent2D extent);

 private:
  Buffer stage(const std::string& name, std::span<const std::byte> bytes);

  Device& device_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer buffer_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  Pipeline bound_;
};

// A debug label around the commands recorded while it lives.
class Label {
 public:
  Label(const Commands& commands, const std::string& name);
  Label(const Label&) = delete;
  Label& operator=(const Label&) = delete;
  ~Label();

 private:
  const Commands& commands_;
};

// A clear is to zero, which for reversed depth is the far plane. Every attachment is stored.
struct Attachment {
  Image* image = nullptr;
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
};

struct PassDescription {
  std::vector<Attachment> colours;
  Attachment depth;
  std::vector<Image*> sampled;  // By the fragment stage.
};

// A labelled render pass over the whole of its attachments, preceded by the barriers that it needs.
class RenderPass {
 public:
  RenderPass(const Commands& commands, const std::string& name, const PassDescription& description);
  RenderPass(const RenderPass&) = delete;
  RenderPass& operator=(const RenderPass&) = delete;
  ~RenderPass();

 private:
  const Commands& commands_;
  Label label_;
};

// How many groups of `size` cover `count`.
constexpr uint32_t groupsFor(uint32_t count, uint32_t size) { return (count + size - 1) / size; }

}  // namespace gpu
