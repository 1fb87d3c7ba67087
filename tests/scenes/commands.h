// Records commands. Each puts a full barrier before itself, with the layout changes that it needs.
#pragma once

#include "tests/scenes/pass.h"

namespace vkscope::scenes {

struct Dispatch {
  std::string shader;
  std::vector<Binding> bindings;  // Of set 0, numbered from 0.
  Words constants;
  VkExtent3D groups{1, 1, 1};
};

struct ImageUse {
  Image image;
  VkImageLayout layout;
};

// Layouts are followed as commands are recorded, so command buffers must run in the order of their recording.
class Commands {
 public:
  using Recording = std::function<void(Commands&)>;

  explicit Commands(Device& device) : device_(device) {}

  // The open command buffer, for raw commands. Call `barrier` first if they need one.
  VkCommandBuffer commandBuffer();
  // Ends the open command buffer. What follows goes in another one of the same submit.
  Commands& nextCommandBuffer();
  // Records a secondary command buffer and executes it.
  Commands& secondary(const Recording& recording);

  // Everything before, against everything after.
  Commands& barrier(const std::vector<ImageUse>& uses = {});

  Commands& beginLabel(const std::string& name);
  Commands& endLabel();
  Commands& insertLabel(const std::string& name);

  // The pass is recorded when the next command is; until then the reference is good. An empty name gives it no label.
  Pass& pass(const std::string& name = {}, PassStyle style = PassStyle::Dynamic);

  Commands& dispatch(const Dispatch& dispatch);
  // One group.
  Commands& dispatch(const Pipeline& pipeline, VkDescriptorSet set, const Words& constants = {},
                     const Words& dynamicOffsets = {});

  Commands& fill(const Buffer& buffer, uint32_t word, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE);
  Commands& update(const Buffer& buffer, const Words& words, VkDeviceSize offset = 0);
  Commands& copy(const Buffer& from, const Buffer& to);
  Commands& copy(const Buffer& from, const Image& to, Part part = {});
  Commands& copy(const Image& from, const Buffer& to, Part part = {});
  // Through a staging buffer with no name.
  Commands& upload(const Image& image, const Words& texels, Part part = {});
  Commands& clear(const Image& image, Color color);
  Commands& clearDepth(const Image& image, float depth, uint32_t stencil = 0);

  // Ends the commands so far, making their writes visible to the host, and hands over their command buffers.
  std::vector<VkCommandBuffer> take();
  bool empty() const { return !pass_ && !open_ && ended_.empty(); }

  // A command buffer to submit later, any number of times. It puts images back in the layouts that it found them in,
  // unless those were undefined. Given an earlier one, it resets that and records it again.
  VkCommandBuffer record(const Recording& recording, VkCommandBuffer again = VK_NULL_HANDLE);

 private:
  friend class Pass;

  void begin(VkCommandBuffer again, const VkCommandBufferInheritanceInfo* inheritance, VkCommandBufferUsageFlags usage);
  void execute(const VkCommandBufferInheritanceInfo& inheritance, VkCommandBufferUsageFlags usage,
               const Recording& recording);
  void recordPass();

  Device& device_;
  std::unique_ptr<Pass> pass_;
  VkCommandBuffer open_ = VK_NULL_HANDLE;
  std::vector<VkCommandBuffer> ended_;
  std::map<VkImage, ImageUse> found_;  // The layout of each image before its first barrier here.
};

}  // namespace vkscope::scenes
