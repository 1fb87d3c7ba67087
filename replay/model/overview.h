// Finds the picture that stands for a whole trace.
#pragma once

#include <optional>

#include "replay/model/lookup.h"

namespace vkscope::model {

// The last image that the program presented, else the last that it wrote, as the program itself produced it.
struct Preview {
  const Resource* resource = nullptr;
  TexelLayout layout;
  bool presented = false;
  trace::Hash content;  // For Model::reader().content().
};
std::optional<Preview> findPreview(const Model& model);

}  // namespace vkscope::model
