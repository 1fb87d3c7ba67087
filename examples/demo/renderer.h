// Records and submits whole frames, two at a time.
#pragma once

#include <chrono>

#include "demo/embers.h"
#include "demo/geometry_passes.h"
#include "demo/lighting_passes.h"
#include "demo/post_passes.h"

namespace demo {

// What a frame holds beyond the plain scene.
struct Debris {
  uint32_t passes = 0;
  uint32_t draws = 0;
};

// Render passes and draws in a frame with no debris.
inline constexpr uint32_t kPlainPasses = 2 * kBloomLevels + 7;
uint32_t plainDraws();

class Renderer {
 public:
  Renderer(gpu::Device& device, VkExtent2D size, Debris debris, bool halos);

  // Submits the next frame. With `readBack`, the frame also copies its final image to the host.
  void render(bool readBack);

  // Waits for every frame, and returns the RGBA8 pixels last read back; empty if there were none.
  std::span<const std::byte> finish();

  // Wall-clock time between beginning and ending the frames' command buffers.
  std::chrono::duration<double, std::milli> recordingTime() const { return recordingTime_; }

 private:
  struct Slot {
    gpu::Buffer uniforms;
    gpu::DescriptorSet set;
    gpu::Commands simulation;
    gpu::Commands rendering;
  };

  Slot createSlot(const std::string& name);
  void recordReadBack(gpu::Commands& commands);

  gpu::Device& device_;
  Debris debris_;
  gpu::DescriptorPool pool_;
  gpu::Commands upload_;
  std::array<Slot, 2> slots_;
  Targets targets_;
  Setup setup_;
  GeometryPasses geometry_;
  LightingPasses lighting_;
  Embers embers_;
  PostPasses post_;
  gpu::Buffer pixels_;
  uint32_t frames_ = 0;
  std::chrono::nanoseconds recordingTime_{};
};

}  // namespace demo
