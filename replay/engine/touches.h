// Asks which descriptors, and which bytes behind device addresses, the shaders of one command really access.
#pragma once

#include "replay/engine/packing.h"
#include "replay/model/tree.h"
#include "replay/state/sighting.h"

namespace vkscope::engine {

struct Touches {
  struct Binding {
    uint32_t set = 0;
    uint32_t binding = 0;
  };
  struct Element {
    uint32_t set = 0;
    uint32_t binding = 0;
    uint32_t element = 0;
    bool read = false;
    bool written = false;
  };

  std::vector<Binding> probed;    // Of any other, nothing is known.
  std::vector<Element> elements;  // Rising.
  std::vector<state::Sighting::Extent> extents;
  std::string doubt;  // Why a shader was not probed, as a sentence; else empty.

  VKSCOPE_FIELDS(probed, elements, extents, doubt)
};

struct TouchTask {
  static constexpr const char* kName = "touches";
  using Result = Touches;

  model::NodeIndex action = model::kRoot;
};

}  // namespace vkscope::engine
