#include <algorithm>

#include "plugins/insights/bandwidth/image_descriptors.h"
#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/render_passes.h"
#include "replay/api/structures.h"

namespace vkscope::plugins::insights {
namespace {

// The images that have a view in another format than their own.
std::set<Id> findReinterpreted(const Model& model) {
  std::set<Id> images;
  for (const auto& [id, object] : model.objects()) {
    const VkImageViewCreateInfo* view = object.type == VK_OBJECT_TYPE_IMAGE_VIEW ? model.imageView(id) : nullptr;
    const VkImageCreateInfo* image = view ? model.image(api::idOf(view->image)) : nullptr;
    if (image && image->format != view->format) images.insert(api::idOf(view->image));
  }
  return images;
}

// With a list of formats a driver can keep compression, and some other flags need this one.
bool isMutableAtACost(const VkImageCreateInfo& image) {
  constexpr VkImageCreateFlags kNeedIt =
      VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  const auto* list =
      api::findChained<VkImageFormatListCreateInfo>(image.pNext, VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO);
  return (image.flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT) && !(image.flags & kNeedIt) &&
         (!list || list->viewFormatCount == 0);
}

void checkUnusedUsage(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  // It is render targets that GPUs compress as they go.
  std::map<Id, NodeIndex> targets;
  for (const PassInstance& pass : analysis.derived<RenderPasses>().all())
    for (const state::Attachment& attachment : pass.attachments)
      if (attachment.written) targets.try_emplace(attachment.image, pass.node);
  const std::set<Id> reinterpreted = targets.empty() ? std::set<Id>{} : findReinterpreted(model);

  for (const auto& [id, pass] : targets) {
    const model::Resource& resource = *model.findResource(id);
    if (!isPrivateImage(analysis, id)) continue;
    const bool storage =
        (resource.image->usage & VK_IMAGE_USAGE_STORAGE_BIT) && !analysis.derived<ImageDescriptors>().isStorage(id);
    const bool mutableFormat = isMutableAtACost(*resource.image) && !reinterpreted.contains(id);
    if (!storage && !mutableFormat) continue;

    Finding finding{.node = pass, .resource = id, .fold = Fold::LikeResources};
    const std::string name = mention(model, id);
    if (storage)
      finding.message =
          text("The render target {} has storage usage, but no descriptor makes it a storage image.", name);
    if (mutableFormat)
      finding.message += text("{} has a mutable format, but no view of it has another.",
                              storage ? " It also" : "The render target " + name);
    // A swapchain's images take turns, and the program may use one that outlives the trace otherwise later on.
    if (resource.created == kRoot || resource.destroyed == kRoot || resource.swapchain) {
      finding.severity = Severity::Note;
      finding.assumesRepeat = true;
    }
    if (!resource.swapchain)
      finding.fix = {
          engine::DropImageUsage{id, storage ? VkImageUsageFlags{VK_IMAGE_USAGE_STORAGE_BIT} : 0U,
                                 mutableFormat ? VkImageCreateFlags{VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT} : 0U}};
    findings.add(std::move(finding));
  }
}

}  // namespace

extern const Rule kUnusedUsage{
    .id = "unused-usage",
    .category = Category::Bandwidth,
    .problem =
        "A render target has storage usage or a mutable format that nothing uses. Many GPUs do not compress such an "
        "image. It is a note unless the trace has the image's whole life.",
    .advice =
        "Create it without VK_IMAGE_USAGE_STORAGE_BIT or VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT. Where other formats are "
        "needed, name them in a VkImageFormatListCreateInfo.",
    .proof = "The image is created without that usage or flag.",
    .check = checkUnusedUsage,
};

}  // namespace vkscope::plugins::insights
