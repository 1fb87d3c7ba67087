// Follows which pipelines and shader objects a batch has bound, and puts variants of them in their place.
#pragma once

#include "replay/engine/live_objects.h"
#include "replay/state/shader_binds.h"

namespace vkscope::engine {

class BoundShaders {
 public:
  BoundShaders(const device::Functions& vk, LiveObjects& objects, VkCommandBuffer commands)
      : vk_(vk), objects_(objects), commands_(commands) {}

  // Any command of the program's that is recorded.
  void follow(const api::Record& command);
  // Records nothing if those are bound already. Null is the program's own.
  void use(VkPipelineBindPoint bindPoint, ShaderVariant* variant);

 private:
  struct Point : state::ShaderBinds {
    ShaderVariant* variant = nullptr;
    bool mixed = false;  // The program has bound some stages since the variant was.
  };

  const device::Functions& vk_;
  LiveObjects& objects_;
  VkCommandBuffer commands_;
  std::map<VkPipelineBindPoint, Point> points_;
};

}  // namespace vkscope::engine
