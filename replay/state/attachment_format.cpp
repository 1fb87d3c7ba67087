#include "replay/state/attachment_format.h"

namespace vkscope::state {

VkFormat attachmentFormat(const Objects& objects, const api::Record& begin, const RenderPass& pass, size_t attachment) {
  const Attachment& described = pass.attachments[attachment];
  if (const VkRenderPassBeginInfo* info = beginInfoOf(begin)) {
    if (const auto* first = objects.infoOf<api::CreateRenderPass>(info->renderPass))
      return first->pAttachments[described.slot].format;
    return objects.infoOf<api::CreateRenderPass2>(info->renderPass)->pAttachments[described.slot].format;
  }

  // Only colours can be seen in another format.
  const VkRenderingAttachmentInfo* colors = begin.as<api::CmdBeginRendering>().pRenderingInfo->pColorAttachments;
  const Subpass& subpass = pass.subpasses[0];
  for (size_t i = 0; i < subpass.colors.size(); ++i) {
    if (subpass.colors[i] == attachment) return objects.imageView(api::idOf(colors[i].imageView))->format;
    if (subpass.resolves[i] == attachment) return objects.imageView(api::idOf(colors[i].resolveImageView))->format;
  }
  return objects.image(described.image)->format;
}

}  // namespace vkscope::state
