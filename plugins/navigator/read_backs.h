// Reads an image back at a node, and remembers it, so that all the tiles and pixels there cost one replay.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins {

struct ReadImage {
  Bytes texels;
  std::vector<std::string> warnings;

  uint64_t bytes() const { return texels.size(); }
};

// The image just after the node.
std::shared_ptr<const ReadImage> readBackImage(Session& session, model::NodeIndex at, const model::NamedResource& image,
                                               const Monitor& monitor);

}  // namespace vkscope::plugins
