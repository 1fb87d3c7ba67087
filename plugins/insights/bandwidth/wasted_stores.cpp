#include "plugins/insights/bandwidth/wasted_stores.h"

#include <algorithm>

#include "plugins/insights/bandwidth/image_history.h"

namespace vkscope::plugins::insights {
namespace {

using model::Fate;

Fate fateOfStore(const Analysis& analysis, const PassInstance& pass, const state::Attachment& attachment) {
  const Model& model = analysis.model();
  const Fate fate = analysis.flow().fateOf(
      {{.kind = state::Access::Kind::Write, .resource = attachment.image, .range = attachment.range}, pass.end});
  if (fate.kind != Fate::Kind::Output || fate.position.node != kRoot || !isPrivateImage(analysis, attachment.image))
    return fate;

  // The image that a program writes last stands for its output, but not what it held earlier in the same frame.
  const ImagePart part{attachment.image, attachment.range};
  const model::PlacedAccess* next = accessAfter(analysis, part, pass.end);
  if (!next || next->reads() || !next->how.whole || !coversPart(model, *next, part) ||
      model.findResource(attachment.image)->swapchain ||
      frameAround(model.tree(), next->position.node) != frameAround(model.tree(), pass.node))
    return fate;
  return {next->writes() ? Fate::Kind::Overwritten : Fate::Kind::Discarded, next->position};
}

// What the trace's last pass stores counts as read, unless the pass itself shows that its result is elsewhere.
bool isFinalResult(const Analysis& analysis, const PassInstance& pass, uint32_t index) {
  const std::vector<model::Unit>& units = analysis.accesses().units();
  if (std::any_of(units.begin() + pass.unit + 1, units.end(), [](const auto& each) { return each.pass != kRoot; }))
    return false;
  const auto isShown = [&](const state::Attachment& each) {
    return analysis.model().findResource(each.image)->swapchain;
  };
  const bool isColor = pass.attachments[index].range.aspectMask == VK_IMAGE_ASPECT_COLOR_BIT;
  return !isResolveSource(pass, index) && (isColor || std::ranges::none_of(pass.attachments, isShown));
}

// A read-only attachment is not written back, and a pass that does nothing is another rule's.
bool isStored(const PassInstance& pass, const state::Attachment& attachment) {
  return attachment.storeOp == VK_ATTACHMENT_STORE_OP_STORE && attachment.written && !attachment.resolved &&
         (pass.acts || attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR);
}

}  // namespace

bool isNeverRead(const Fate& fate) {
  return fate.kind == Fate::Kind::Overwritten || fate.kind == Fate::Kind::Discarded || fate.kind == Fate::Kind::Unread;
}

Finding WastedStore::finding(const model::Tree& tree) const {
  Finding finding{.node = pass->node,
                  .resource = attachments.image,
                  .savedBytes = attachments.bytes,
                  .estimated = true,
                  .assumesRepeat = fate.wraps || fate.kind == Fate::Kind::Unread};
  if (const NodeIndex next = fate.position.node; next != kRoot && !fate.wraps) {
    const NodeIndex around = tree.renderPassAround(next);
    finding.relatedNodes = {around == kRoot ? next : around};
  }
  for (const uint32_t index : attachments.indices) finding.fix.emplace_back(engine::SetStoreOp{pass->node, index});
  // Where depth and stencil are packed in one texel, it is stored for the sake of either.
  const auto stored = std::ranges::count_if(pass->attachments, [&](const state::Attachment& each) {
    return each.image == attachments.image && each.range.aspectMask != VK_IMAGE_ASPECT_COLOR_BIT &&
           each.storeOp == VK_ATTACHMENT_STORE_OP_STORE;
  });
  if (stored > std::ssize(attachments.indices)) {
    finding.severity = Severity::Note;
    finding.key = "one aspect";
  }
  return finding;
}

WastedStores::WastedStores(const Analysis& analysis) {
  const auto& passes = analysis.derived<RenderPasses>();
  std::vector<bool> needed(passes.siteSizes().size());
  std::vector<std::vector<Fate>> fates;
  for (const PassInstance& pass : passes.all()) {
    std::vector<Fate>& own = fates.emplace_back(pass.attachments.size());
    for (uint32_t index = 0; index < own.size(); ++index) {
      if (!isStored(pass, pass.attachments[index]) || needed[pass.sites[index]]) continue;
      own[index] = fateOfStore(analysis, pass, pass.attachments[index]);
      needed[pass.sites[index]] = own[index].kind == Fate::Kind::Read || own[index].kind == Fate::Kind::Output;
    }
  }

  auto own = fates.begin();
  for (const PassInstance& pass : passes.all()) {
    const std::vector<Fate>& fate = *own++;
    std::vector<uint32_t> wasted;
    for (uint32_t index = 0; index < fate.size(); ++index)
      if (isNeverRead(fate[index]) && !needed[pass.sites[index]] && !isFinalResult(analysis, pass, index))
        wasted.push_back(index);
    for (AttachmentGroup& group : groupsOf(analysis.model(), pass, wasted)) {
      const uint32_t first = group.indices.front();
      all_.push_back({&pass, std::move(group), fate[first], isResolveSource(pass, first)});
    }
  }
}

}  // namespace vkscope::plugins::insights
