// The commands that destroy contents, so that whatever still depends on them comes out otherwise.
#pragma once

#include <array>

#include "replay/engine/edited_trace.h"
#include "replay/state/access.h"

namespace vkscope::engine {

// Whichever of the first two a depth test or a blend hides, the other shows. Only NaN outlasts a product with zero.
enum class Pattern : uint8_t { Low, High, NotANumber };
inline constexpr std::array kPatterns{Pattern::Low, Pattern::High, Pattern::NotANumber};

bool canHoldNaN(const model::Resource& resource);
// Compressed and multi-planar images cannot be cleared.
bool canPoison(const model::Resource& resource);

VkClearValue poisonValue(VkFormat format, Pattern pattern);

// Of an image's whole subresources, or of the whole words among a buffer's bytes.
EditedTrace::Interjection poisonPart(EditedTrace& trace, const model::Resource& resource, const state::Access& part,
                                     Pattern pattern);
// Of one aspect of an attachment, inside a render area.
EditedTrace::Interjection poisonArea(EditedTrace& trace, const model::Resource& image, VkImageView view,
                                     VkImageAspectFlags aspect, VkRect2D area, uint32_t layers, Pattern pattern);

}  // namespace vkscope::engine
