// Records one of the trace's draws with some of its state changed, wherever the program keeps that state: in a
// pipeline, in its libraries, or in dynamic state with or without shader objects.
#pragma once

#include <memory>

#include "replay/engine/draw_changes.h"
#include "replay/engine/probe.h"

namespace vkscope::engine {

// It serves one device, and keeps every pipeline that it makes. The device must be idle when it is destroyed.
//
// The command buffer must be in a render pass, with the program's binds and dynamic state for that draw in force
// (`Recording::setStateAgain`, or `model::settersBefore`), and with no transform feedback active. A condition that is
// open applies. Draws that are taken in execution order cost constant time each.
class DrawVariants {
 public:
  explicit DrawVariants(const BatchContext& context);
  DrawVariants(const DrawVariants&) = delete;
  DrawVariants& operator=(const DrawVariants&) = delete;
  ~DrawVariants();

  // Binds, draws and restores. A query may be open around it.
  void draw(VkCommandBuffer commands, model::NodeIndex draw, const DrawChanges& changes);

  // For a probe that lets the recorder record the draw: `bind` in `beforeAction`, which returns null, and `restore` in
  // `afterAction`. One `bind` may follow another.
  void bind(VkCommandBuffer commands, model::NodeIndex draw, const DrawChanges& changes);
  // Puts back the program's shaders and state. Nothing when no variant is bound.
  void restore(VkCommandBuffer commands);

 private:
  class Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace vkscope::engine
