// Finds where a module samples images, and which descriptor each place samples.
#pragma once

#include "replay/spirv/control_flow.h"
#include "replay/spirv/descriptor_flow.h"

namespace vkscope::spirv {

struct SampleSites {
  // Of what that function of the flow can reach.
  SampleSites(const Module& module, const ControlFlow& flow, size_t entryFunction);

  // Places in the module's `functions` that sample the colour of one 2D image, at an implicit level of detail.
  std::map<SetAndBinding, std::vector<size_t>> implicit;
  // Those that are, or may be, sampled in any other way: such as at an explicit level, or as an element of an array.
  std::set<SetAndBinding> otherwise;
};

}  // namespace vkscope::spirv
