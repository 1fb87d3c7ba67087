// The format in which a render pass sees an attachment, which for a mutable image need not be the image's.
#pragma once

#include "replay/state/render_pass.h"

namespace vkscope::state {

// `pass` describes `begin`, and its attachment at that place has an image.
VkFormat attachmentFormat(const Objects& objects, const api::Record& begin, const RenderPass& pass, size_t attachment);

}  // namespace vkscope::state
