// Runs one pass again to find which of its draws cover a pixel, and what its commands do there.
#pragma once

#include "replay/engine/pixel_sites.h"
#include "replay/engine/task_runner.h"
#include "replay/model/fixed_state.h"

namespace vkscope::engine {

// What the device showed at one site. A texel is empty when its image was in no layout.
struct Observation {
  struct Texels {
    Bytes own, depth, stencil;
  };

  const PixelSite* site = nullptr;
  Texels before, after;
  std::string obstacle;  // Why the pass could not be watched there, in which case the rest is empty.
  bool stored = false;   // Of a shader that may store to the pixel: it did, if only the value that was there.

  // Of a draw.
  model::FixedState state;
  bool facesKnown = true;      // Its primitives are, or may be, triangles.
  std::optional<bool> passed;  // Nothing when a query would count other layers too.
  bool logged = false;
  bool hasPrimitives = false;
  uint32_t fragmentCount = 0;
  std::vector<spirv::LoggedFragment> fragments;
};

// One for each of the sites, which are of that pass and in order, but for the draws that miss the pixel.
std::vector<Observation> observePass(const TaskContext& context, const PixelPlace& place, const model::Unit& pass,
                                     const std::vector<const PixelSite*>& sites);

}  // namespace vkscope::engine
