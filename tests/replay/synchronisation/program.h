// Commands with no barriers but those that a test asks for, and what the validation layer and vkscope say of them.
#pragma once

#include "replay/model/synchronisation.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {

struct Masks {
  VkPipelineStageFlags2 stages = 0;
  VkAccessFlags2 access = 0;
};

struct Sync {
  enum class By : uint8_t { Barrier, Barrier2, Event, Event2 };

  Masks source;
  Masks destination;
  By by = By::Barrier;
  // With neither, it is on all memory.
  std::optional<state::Range> bytes;  // Of the buffer.
  std::optional<uint32_t> mip;        // Of the image.
  VkImageLayout from = VK_IMAGE_LAYOUT_GENERAL;
};

struct Rendering {
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_CLEAR;
  VkImageLayout initial = VK_IMAGE_LAYOUT_GENERAL;  // It is GENERAL in the pass.
  VkImageLayout final = VK_IMAGE_LAYOUT_GENERAL;
  std::vector<VkSubpassDependency> dependencies;
  uint32_t subpasses = 1;  // The image is the last one's attachment.
};

// It works on one buffer, of 256 bytes, and one image, of two mips and in the layout GENERAL.
class Program {
 public:
  Program(Scene& scene, const std::string& name);

  Program& fill(state::Range bytes = {0, 64});
  Program& fillAlias(state::Range bytes);  // Of a buffer that starts 128 bytes into the other.
  Program& copyOut(state::Range bytes = {0, 64});
  Program& shaderWrite(state::Range bytes = {0, 64});
  Program& shaderRead(state::Range bytes = {0, 64});
  Program& clear(uint32_t mip = 0);
  Program& upload(Rect rect);
  Program& download(uint32_t mip = 0);
  Program& render(const Rendering& rendering);
  Program& renderDynamic(VkAttachmentLoadOp load);

  // With an event, `between` comes after it is set and before the wait.
  Program& sync(const Sync& sync, const std::function<void()>& between = [] {});
  Program& transferOwner(uint32_t from, uint32_t to);
  Program& submit(const Submit& submit = {}, VkPipelineStageFlags waitStages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  Scene& scene() { return scene_; }
  // Submits what is left, and waits for the device.
  void finish();

 private:
  VkCommandBuffer commands();
  Buffer sink() { return scene_.buffer("", {.size = 1024}); }
  VkImageView view();
  void add(const Binding& source, const Binding& result);

  Scene& scene_;
  std::string name_;
  Buffer buffer_;
  Image image_;
  VkCommandBuffer open_ = VK_NULL_HANDLE;
};

using Recipe = std::function<void(Program&)>;

struct Verdict {
  std::vector<model::ConflictKind> validation;
  std::vector<model::Hazard> hazards;
  std::string messages;  // Of both.
};

// Runs each recipe on resources of its own: once under validation alone, since a capture adds waits, and once captured.
std::vector<Verdict> judge(const std::vector<Recipe>& recipes, bool severalQueues = false);

}  // namespace vkscope::scenes
