#include <algorithm>

#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/wasted_stores.h"

namespace vkscope::plugins::insights {
namespace {

struct Resolve {
  ImagePart source;
  ImagePart target;
  VkOffset3D offset{};
  VkExtent3D extent{};
};

// An attachment resolves one rectangle, to the same place.
template <class Arguments>
std::optional<Resolve> resolveOf(const Arguments& arguments) {
  if (arguments.regionCount != 1) return std::nullopt;
  const auto& region = arguments.pRegions[0];
  if (region.srcOffset.x != region.dstOffset.x || region.srcOffset.y != region.dstOffset.y) return std::nullopt;
  return Resolve{{api::idOf(arguments.srcImage), state::rangeOf(region.srcSubresource)},
                 {api::idOf(arguments.dstImage), state::rangeOf(region.dstSubresource)},
                 region.srcOffset,
                 region.extent};
}

std::optional<Resolve> resolveIn(const api::Record& command) {
  if (const auto* first = command.get<api::CmdResolveImage>()) return resolveOf(*first);
  const auto* second = command.get<api::CmdResolveImage2>();
  return second ? resolveOf(*second->pResolveImageInfo) : std::nullopt;
}

bool fillsArea(const Resolve& resolve, const PassInstance& pass) {
  return resolve.offset.x == pass.area.offset.x && resolve.offset.y == pass.area.offset.y &&
         resolve.extent.width == pass.area.extent.width && resolve.extent.height == pass.area.extent.height;
}

// Nothing reads or writes the target from the start of the pass to the command, so the pass could write it instead.
bool isTargetIdle(const Analysis& analysis, const Resolve& resolve, model::Position from, model::Position to) {
  const auto all = accessesOf(analysis, resolve.target.image);
  const auto first = std::ranges::lower_bound(all, from, {}, &model::PlacedAccess::position);
  const auto last = std::ranges::lower_bound(all, to, {}, &model::PlacedAccess::position);
  return std::all_of(first, last, [](const model::PlacedAccess& each) { return each.how.use == state::Use::Layout; });
}

void checkAttachment(const Analysis& analysis, const PassInstance& pass, uint32_t index, Findings& findings) {
  const Model& model = analysis.model();
  const state::Attachment& attachment = pass.attachments[index];
  if (model.image(attachment.image)->samples == VK_SAMPLE_COUNT_1_BIT ||
      attachment.storeOp != VK_ATTACHMENT_STORE_OP_STORE || isResolveSource(pass, index))
    return;
  const ImagePart part{attachment.image, attachment.range};
  const model::PlacedAccess* next = accessAfter(analysis, part, pass.end);
  if (!next || next->position.step != pass.end.step) return;
  const NodeIndex node = next->position.node;
  const std::optional<Resolve> resolve = resolveIn(model.tree()[node].call);
  if (!resolve || !fillsArea(*resolve, pass) || !isPrivateImage(analysis, resolve->target.image)) return;
  const VkImageCreateInfo& target = *model.image(resolve->target.image);
  // The command averages in the images' format, and a pass in the view's.
  if (pass.formats[index] != target.format) return;
  const state::Subresources subresources(*model.image(attachment.image));
  const std::vector<size_t> layers = subresources.indicesOf(attachment.range);
  if (target.imageType != VK_IMAGE_TYPE_2D || layers != subresources.indicesOf(resolve->source.range) ||
      layers.size() != pass.layers || !isTargetIdle(analysis, *resolve, pass.begin, next->position))
    return;

  Finding finding{.node = node,
                  .resource = attachment.image,
                  .message = text("A command resolves {} to {} after a render pass has stored its samples.",
                                  mention(model, attachment.image), mention(model, resolve->target.image)),
                  .relatedNodes = {pass.node},
                  .relatedResources = {resolve->target.image},
                  .savedBytes = bytesOf(model, pass, attachment),
                  .estimated = true,
                  .fix = {engine::ResolveInPass{pass.node, index, node}}};
  if (const model::Fate fate = analysis.flow().fateOf(*next); isNeverRead(fate)) {
    finding.message += " Nothing else reads them.";
    finding.savedBytes *= 2;
    finding.assumesRepeat = fate.wraps || fate.kind == model::Fate::Kind::Unread;
    finding.fix.emplace_back(engine::SetStoreOp{pass.node, index});
  }
  if (!(target.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT))
    finding.message += " The target would need VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT.";
  findings.add(std::move(finding));
}

void checkResolveCouldBeAttachment(const Analysis& analysis, Findings& findings) {
  for (const PassInstance& pass : analysis.derived<RenderPasses>().all())
    for (const state::Subpass::Slot& color : pass.subpasses.back().colors)
      if (color) checkAttachment(analysis, pass, static_cast<uint32_t>(*color), findings);
}

}  // namespace

extern const Rule kResolveCouldBeAttachment{
    .id = "resolve-could-be-attachment",
    .category = Category::Bandwidth,
    .gpus = Gpus::Tiled,
    .problem = "A render pass stores a multisampled attachment, and vkCmdResolveImage reads it back to resolve it.",
    .advice =
        "Make the target a resolve attachment of the pass. If nothing else reads the samples, use "
        "VK_ATTACHMENT_STORE_OP_DONT_CARE for them.",
    .proof = "The command is left out, and the pass resolves. Samples that nothing else reads are poisoned after it.",
    .check = checkResolveCouldBeAttachment,
};

}  // namespace vkscope::plugins::insights
