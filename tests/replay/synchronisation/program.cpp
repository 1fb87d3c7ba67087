#include "tests/replay/synchronisation/program.h"

#include <utility>

#include "replay/base/text.h"

namespace vkscope::scenes {
namespace {

using model::ConflictKind;

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr uint32_t kIgnored = VK_QUEUE_FAMILY_IGNORED;

VKAPI_ATTR VkBool32 VKAPI_CALL noteHazard(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                          VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
  Verdict& verdict = **static_cast<Verdict**>(user);
  const std::string_view id = data->pMessageIdName ? data->pMessageIdName : "";
  if (!id.starts_with("SYNC-HAZARD")) return VK_FALSE;
  ConflictKind kind = id.ends_with("READ") ? ConflictKind::WriteAfterRead : ConflictKind::WriteAfterWrite;
  if (id.starts_with("SYNC-HAZARD-READ")) kind = ConflictKind::ReadAfterWrite;
  verdict.validation.push_back(kind);
  verdict.messages += text("validation: {}\n", data->pMessage);
  return VK_FALSE;
}

// In the first version of barriers, no stage is written as an end of the pipe.
VkPipelineStageFlags stagesOr(VkPipelineStageFlags2 stages, VkPipelineStageFlags none) {
  return stages ? static_cast<VkPipelineStageFlags>(stages) : none;
}

// The one barrier of a Sync, in the structures of either version.
template <class Memory, class OfBuffer, class OfImage>
struct Barriers {
  Barriers(const Sync& sync, const Buffer& given, const Image& shown) {
    const auto setMasks = [&](auto& barrier) {
      barrier.srcAccessMask = sync.source.access;
      barrier.dstAccessMask = sync.destination.access;
      if constexpr (requires { barrier.srcStageMask; }) {
        barrier.srcStageMask = sync.source.stages;
        barrier.dstStageMask = sync.destination.stages;
      }
    };
    setMasks(memory);
    setMasks(buffer);
    setMasks(image);
    buffer.srcQueueFamilyIndex = buffer.dstQueueFamilyIndex = kIgnored;
    buffer.buffer = given.handle;
    buffer.offset = sync.bytes.value_or(state::Range{}).offset;
    buffer.size = sync.bytes.value_or(state::Range{}).size;
    image.srcQueueFamilyIndex = image.dstQueueFamilyIndex = kIgnored;
    image.oldLayout = sync.from;
    image.newLayout = kGeneral;
    image.image = shown.handle;
    image.subresourceRange = {kColor, sync.mip.value_or(0), 1, 0, 1};
  }

  static constexpr bool kFirst = std::is_same_v<Memory, VkMemoryBarrier>;
  Memory memory{kFirst ? VK_STRUCTURE_TYPE_MEMORY_BARRIER : VK_STRUCTURE_TYPE_MEMORY_BARRIER_2};
  OfBuffer buffer{kFirst ? VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER : VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2};
  OfImage image{kFirst ? VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER : VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2};
};

}  // namespace

Program::Program(Scene& scene, const std::string& name)
    : scene_(scene),
      name_(name),
      buffer_(scene.buffer(name, {.size = 256, .place = {scene.allocate(16384)}})),
      image_(scene.colorImage(name, {.mips = 2})) {
  scene.barrier({{image_, kGeneral}});
  scene.submit();
}

VkCommandBuffer Program::commands() {
  if (open_) return open_;
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               scene_.commandPool(), VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  require(vkAllocateCommandBuffers(scene_.device(), &allocation, &open_), "vkAllocateCommandBuffers");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require(vkBeginCommandBuffer(open_, &begin), "vkBeginCommandBuffer");
  return open_;
}

Program& Program::fill(state::Range bytes) {
  vkCmdFillBuffer(commands(), buffer_.handle, bytes.offset, bytes.size, 1);
  return *this;
}

Program& Program::fillAlias(state::Range bytes) {
  const Buffer alias = scene_.buffer(name_, {.size = 128, .place = {buffer_.place.memory, 128}});
  vkCmdFillBuffer(commands(), alias.handle, bytes.offset, bytes.size, 2);
  return *this;
}

Program& Program::copyOut(state::Range bytes) {
  const VkBufferCopy region{bytes.offset, 0, bytes.size};
  vkCmdCopyBuffer(commands(), buffer_.handle, sink().handle, 1, &region);
  return *this;
}

void Program::add(const Binding& source, const Binding& result) {
  VkDescriptorSetLayout layout = setLayoutFor(scene_, {source, result});
  VkPipeline pipeline = scene_.shared("adding", [&] { return computePipeline(scene_, kAddShader, layout).handle; });
  const Pipeline adding{pipeline, VK_PIPELINE_BIND_POINT_COMPUTE, pipelineLayout(scene_, layout)};
  adding.bind(commands(), descriptorSet(scene_, layout, {source, result}), {1});
  vkCmdDispatch(open_, 1, 1, 1);
}

Program& Program::shaderWrite(state::Range bytes) {
  add(storage(sink()), storage(buffer_, bytes.offset, bytes.size));
  return *this;
}

Program& Program::shaderRead(state::Range bytes) {
  add(storage(buffer_, bytes.offset, bytes.size), storage(sink()));
  return *this;
}

Program& Program::clear(uint32_t mip) {
  const VkClearColorValue color{};
  const VkImageSubresourceRange range{kColor, mip, 1, 0, 1};
  vkCmdClearColorImage(commands(), image_.handle, kGeneral, &color, 1, &range);
  return *this;
}

Program& Program::upload(Rect rect) {
  VkBufferImageCopy region = regionOf(image_, {});
  region.imageOffset = {static_cast<int32_t>(rect.x), static_cast<int32_t>(rect.y), 0};
  region.imageExtent = {rect.width, rect.height, 1};
  vkCmdCopyBufferToImage(commands(), sink().handle, image_.handle, kGeneral, 1, &region);
  return *this;
}

Program& Program::download(uint32_t mip) {
  const VkBufferImageCopy region = regionOf(image_, {mip});
  vkCmdCopyImageToBuffer(commands(), image_.handle, kGeneral, sink().handle, 1, &region);
  return *this;
}

VkImageView Program::view() {
  return scene_.create(vkCreateImageView, vkDestroyImageView,
                       {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                        .image = image_.handle,
                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                        .format = image_.format,
                        .subresourceRange = {kColor, 0, 1, 0, 1}});
}

Program& Program::render(const Rendering& rendering) {
  const VkAttachmentDescription attachment{.format = image_.format,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = rendering.load,
                                           .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           .initialLayout = rendering.initial,
                                           .finalLayout = rendering.final};
  const VkAttachmentReference reference{0, kGeneral};
  std::vector<VkSubpassDescription> subpasses(rendering.subpasses);
  subpasses.back() = {.colorAttachmentCount = 1, .pColorAttachments = &reference};
  VkRenderPass pass =
      scene_.create(vkCreateRenderPass, vkDestroyRenderPass,
                    {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, countOf(subpasses),
                     subpasses.data(), countOf(rendering.dependencies), rendering.dependencies.data()});
  VkImageView target = view();
  VkFramebuffer framebuffer =
      scene_.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                    {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &target, kSide, kSide, 1});
  const VkClearValue value{};
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, {kSide, kSide}}, 1, &value};
  vkCmdBeginRenderPass(commands(), &begin, VK_SUBPASS_CONTENTS_INLINE);
  for (uint32_t i = 1; i < rendering.subpasses; ++i) vkCmdNextSubpass(open_, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdEndRenderPass(open_);
  return *this;
}

Program& Program::renderDynamic(VkAttachmentLoadOp load) {
  const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        .imageView = view(),
                                        .imageLayout = kGeneral,
                                        .loadOp = load};
  const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{}, {kSide, kSide}}, 1, 0, 1, &color};
  vkCmdBeginRendering(commands(), &info);
  vkCmdEndRendering(open_);
  return *this;
}

Program& Program::sync(const Sync& sync, const std::function<void()>& between) {
  const uint32_t buffers = sync.bytes ? 1 : 0;
  const uint32_t images = sync.mip ? 1 : 0;
  const uint32_t globals = buffers || images ? 0 : 1;
  const Barriers<VkMemoryBarrier, VkBufferMemoryBarrier, VkImageMemoryBarrier> first(sync, buffer_, image_);
  const Barriers<VkMemoryBarrier2, VkBufferMemoryBarrier2, VkImageMemoryBarrier2> second(sync, buffer_, image_);
  const VkDependencyInfo info{VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                              nullptr,
                              0,
                              globals,
                              &second.memory,
                              buffers,
                              &second.buffer,
                              images,
                              &second.image};
  const VkPipelineStageFlags source = stagesOr(sync.source.stages, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
  const VkPipelineStageFlags destination = stagesOr(sync.destination.stages, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
  VkEvent event = scene_.create(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  switch (sync.by) {
    case Sync::By::Barrier:
      vkCmdPipelineBarrier(commands(), source, destination, 0, globals, &first.memory, buffers, &first.buffer, images,
                           &first.image);
      break;
    case Sync::By::Barrier2: vkCmdPipelineBarrier2(commands(), &info); break;
    case Sync::By::Event:
      vkCmdSetEvent(commands(), event, source);
      between();
      vkCmdWaitEvents(commands(), 1, &event, source, destination, globals, &first.memory, buffers, &first.buffer,
                      images, &first.image);
      break;
    case Sync::By::Event2:
      vkCmdSetEvent2(commands(), event, &info);
      between();
      vkCmdWaitEvents2(commands(), 1, &event, &info);
      break;
  }
  return *this;
}

Program& Program::transferOwner(uint32_t from, uint32_t to) {
  const VkBufferMemoryBarrier barrier{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                      nullptr,
                                      VK_ACCESS_TRANSFER_WRITE_BIT,
                                      VK_ACCESS_TRANSFER_READ_BIT,
                                      from,
                                      to,
                                      buffer_.handle,
                                      0,
                                      VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands(), VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 1,
                       &barrier, 0, nullptr);
  return *this;
}

Program& Program::submit(const Submit& submit, VkPipelineStageFlags waitStages) {
  require(vkEndCommandBuffer(commands()), "vkEndCommandBuffer");
  const VkCommandBufferSubmitInfo recorded{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                           std::exchange(open_, VK_NULL_HANDLE)};
  const VkSemaphoreSubmitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, submit.wait.semaphore,
                                   submit.wait.value, waitStages};
  const VkSemaphoreSubmitInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, submit.signal.semaphore,
                                     submit.signal.value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
  const VkSubmitInfo2 info{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, wait.semaphore ? 1U : 0U, &wait, 1, &recorded,
                           signal.semaphore ? 1U : 0U,      &signal};
  require(vkQueueSubmit2(scene_.queue(), 1, &info, submit.fence), "vkQueueSubmit2");
  return *this;
}

void Program::finish() {
  submit();
  require(vkDeviceWaitIdle(scene_.device()), "vkDeviceWaitIdle");
  scene_.useQueue(0);
}

std::vector<Verdict> judge(const std::vector<Recipe>& recipes, bool severalQueues) {
  std::vector<Verdict> verdicts(recipes.size());
  Verdict* present = verdicts.data();
  const auto run = [&](Scene& scene) {
    for (size_t i = 0; i < recipes.size(); ++i) {
      present = &verdicts[i];
      Program program(scene, std::to_string(i));
      recipes[i](program);
      program.finish();
    }
  };
  {
    Scene scene({.frames = "1000",
                 .environment = {{"VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true"},
                                 {"VK_KHRONOS_VALIDATION_ENABLE_MESSAGE_LIMIT", "false"}},
                 .validation = Validation::AllowHazards,
                 .gpuLike = severalQueues});
    const VkDebugUtilsMessengerCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                  .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                  .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                  .pfnUserCallback = noteHazard,
                                                  .pUserData = static_cast<void*>(&present)};
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    require(SCENE_FUNCTION(vkCreateDebugUtilsMessengerEXT)(scene.instance(), &info, nullptr, &messenger),
            "vkCreateDebugUtilsMessengerEXT");
    run(scene);
    SCENE_FUNCTION(vkDestroyDebugUtilsMessengerEXT)(scene.instance(), messenger, nullptr);
  }

  Scene scene({.validation = Validation::Off, .gpuLike = severalQueues});
  run(scene);
  const model::Model model(File::openToRead(scene.capture()));
  const model::Synchronisation found = findSynchronisation(model, model::AccessTable(model));
  for (const model::Hazard& hazard : found.hazards) {
    Verdict& verdict = verdicts.at(std::stoul(model.debugName(hazard.second.resource)));
    verdict.hazards.push_back(hazard);
    verdict.messages += text("vkscope: {}\n", explain(model, hazard));
  }
  return verdicts;
}

}  // namespace vkscope::scenes
