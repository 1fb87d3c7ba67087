// What happens to part of an image just before and after some command.
#pragma once

#include <span>

#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

struct ImagePart {
  Id image = 0;
  VkImageSubresourceRange range{};
};

// These give the nearest access that touches the part, not counting those at the position. They look only a short
// way, which keeps the rules linear, so null may also mean that it is far off.
const model::PlacedAccess* accessBefore(const Analysis& analysis, const ImagePart& part, model::Position position);
const model::PlacedAccess* accessAfter(const Analysis& analysis, const ImagePart& part, model::Position position);
// The same, of accesses that are not reads.
const model::PlacedAccess* changeBefore(const Analysis& analysis, const ImagePart& part, model::Position position);

// Empty for an image that the trace's work does not reach.
std::span<const model::PlacedAccess> accessesOf(const Analysis& analysis, Id image);
bool coversPart(const Model& model, const model::PlacedAccess& access, const ImagePart& part);

// Only this program's commands can reach its contents, and only by its name: it is not linear, external or aliased.
bool isPrivateImage(const Analysis& analysis, Id image);
// The image is made in the trace and outlives it, and nothing is written to it before this node. What happens
// there may be the set-up for frames that the trace does not have.
bool isFirstUse(const Analysis& analysis, Id image, NodeIndex node);

}  // namespace vkscope::plugins::insights
