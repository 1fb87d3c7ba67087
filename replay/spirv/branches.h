// How far each branch of a shader decides what runs, and which blocks it passes over.
#pragma once

#include <map>

#include "replay/spirv/control_flow.h"

namespace vkscope::spirv {

// The flow must outlive it.
class Branches {
 public:
  explicit Branches(const ControlFlow& flow);

  // The first block that every way from this one comes to. Nothing when they meet only at the function's end.
  std::optional<size_t> meetingOf(size_t block) const;
  // Those of its function that the other ways from the block could have run before they meet this one.
  const std::vector<size_t>& passedOver(size_t block, size_t taken);

 private:
  const ControlFlow& flow_;
  std::vector<size_t> meetings_;  // The number of blocks stands for the end.
  std::map<std::pair<size_t, size_t>, std::vector<size_t>> passedOver_;
};

}  // namespace vkscope::spirv
