#include "demo/renderer.h"

#include <cstring>

namespace demo {
namespace {

gpu::Commands begun(gpu::Commands commands) {
  commands.begin();
  return commands;
}

// With no swapchain there is no present, so this label tells debuggers where a frame ends.
void markFrameEnd(const gpu::Commands& commands) {
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                   .pLabelName = "vr-marker,frame_end,type,application"};
  commands.extensions().insertLabel(commands.handle(), &label);
}

}  // namespace

uint32_t plainDraws() {
  constexpr size_t kViews = 3;
  const Scene scene = buildScene(0, 1, 0);
  // Each view has a pass, and every other pass is one draw.
  size_t draws = kPlainPasses - kViews + scene.lake.objects.size();
  for (const Group& group : scene.groups) draws += kViews * group.objects.size();
  return static_cast<uint32_t>(draws);
}

Renderer::Renderer(gpu::Device& device, VkExtent2D size, Debris debris, bool halos)
    : device_(device),
      debris_(debris),
      pool_(device),
      upload_(begun({device, "Upload commands"})),
      slots_{createSlot("Frame A"), createSlot("Frame B")},
      targets_(createTargets(device, upload_, size)),
      setup_{device, pool_, upload_, targets_, slots_[0].set.layout},
      geometry_(setup_),
      lighting_(setup_),
      embers_(setup_, halos),
      post_(setup_) {
  upload_.barrier(gpu::kTransferWrite, gpu::kAnyUse);
  upload_.end();
  // Inefficiency: the staging buffers are never freed.
  upload_.submit("Upload");
}

Renderer::Slot Renderer::createSlot(const std::string& name) {
  const gpu::Buffer uniforms = gpu::createBuffer(device_, name + " uniforms", sizeof(FrameUniforms),
                                                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, gpu::Memory::Upload);
  return {uniforms,
          pool_.createSet(name, {gpu::uniformBuffer(uniforms)}),
          {device_, name + " simulation commands"},
          {device_, name + " rendering commands"}};
}

void Renderer::render(bool readBack) {
  const VkExtent2D size = targets_.finalImage.extent;
  const Scene scene = buildScene(static_cast<float>(frames_) * kFrameSeconds,
                                 static_cast<float>(size.width) / static_cast<float>(size.height), debris_.draws);
  Slot& slot = slots_.at(frames_++ % slots_.size());
  slot.simulation.wait();
  slot.rendering.wait();
  std::memcpy(slot.uniforms.mapped, &scene.uniforms, sizeof scene.uniforms);

  const auto start = std::chrono::steady_clock::now();
  slot.simulation.begin();
  embers_.simulate(slot.simulation);
  slot.simulation.end();

  gpu::Commands& commands = slot.rendering;
  commands.begin();
  geometry_.record(commands, slot.set, scene, debris_.passes);
  lighting_.record(commands, slot.set);
  embers_.draw(commands, slot.set);
  post_.record(commands);
  if (readBack) recordReadBack(commands);
  markFrameEnd(commands);
  commands.end();
  recordingTime_ += std::chrono::steady_clock::now() - start;

  slot.simulation.submit("Simulation");
  commands.submit();
}

void Renderer::recordReadBack(gpu::Commands& commands) {
  gpu::Image& image = targets_.finalImage;
  pixels_ = gpu::createBuffer(device_, "Read-back pixels", VkDeviceSize{4} * image.extent.width * image.extent.height,
                              VK_BUFFER_USAGE_TRANSFER_DST_BIT, gpu::Memory::Readback);
  const gpu::Label label(commands, "Read back");
  commands.prepare(image, gpu::kTransferRead);
  const VkBufferImageCopy region{.imageSubresource = {image.aspect, 0, 0, 1},
                                 .imageExtent = {image.extent.width, image.extent.height, 1}};
  vkCmdCopyImageToBuffer(commands.handle(), image.handle, gpu::kTransferRead.layout, pixels_.handle, 1, &region);
  commands.barrier(pixels_, gpu::kTransferWrite, gpu::kHostRead);
}

std::span<const std::byte> Renderer::finish() {
  for (const Slot& slot : slots_) slot.rendering.wait();
  return {static_cast<const std::byte*>(pixels_.mapped), pixels_.size};
}

}  // namespace demo
