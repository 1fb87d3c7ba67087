#include "plugins/insights/bandwidth/render_passes.h"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "plugins/insights/known_accesses.h"
#include "replay/state/attachment_format.h"

namespace vkscope::plugins::insights {
namespace {

using model::NodeKind;

void describe(const Model& model, const api::Record& begin, PassInstance& pass) {
  static_cast<state::RenderPass&>(pass) = state::describeRenderPass(model, begin);
  if (const VkRenderPassBeginInfo* info = state::beginInfoOf(begin)) {
    pass.area = info->renderArea;
    if (const auto* framebuffer = model.infoOf<api::CreateFramebuffer>(info->framebuffer))
      pass.layers = framebuffer->layers;
  } else {
    const VkRenderingInfo& rendering = *begin.as<api::CmdBeginRendering>().pRenderingInfo;
    pass.area = rendering.renderArea;
    pass.layers = rendering.layerCount;
  }
  if (!pass.subpasses.empty() && pass.subpasses[0].viewMask) pass.layers = std::popcount(pass.subpasses[0].viewMask);
}

// Nothing for a pass that lacks its beginning, its end or an image.
std::optional<PassInstance> instanceOf(const Model& model, const model::Unit& unit) {
  const model::Tree& tree = model.tree();
  PassInstance pass;
  pass.node = unit.pass;
  bool opening = true;
  bool suspended = false;
  for (NodeIndex node = unit.pass + 1; node < tree[unit.pass].end; ++node) {
    if (!tree[node].isLeaf()) continue;
    const api::Record& command = tree[node].call;
    if (tree[node].kind != NodeKind::Call) {
      pass.acts = true;
      if (opening) pass.opening.push_back(node);
      opening &= tree[node].kind != NodeKind::Draw;
    } else if (state::beginsRenderPass(command.call)) {
      const auto* dynamic = command.get<api::CmdBeginRendering>();
      suspended = dynamic && (dynamic->pRenderingInfo->flags & VK_RENDERING_SUSPENDING_BIT);
      if (pass.begin.node != kRoot) continue;
      pass.begin = {unit.step, node};
      describe(model, command, pass);
    } else if (state::endsRenderPass(command.call)) {
      pass.end = {unit.step, node};
    } else if (state::beginsNextSubpass(command.call)) {
      opening = false;
    }
  }
  const auto lacksImage = [&](const state::Attachment& each) { return !model.findResource(each.image); };
  if (pass.end.node == kRoot || pass.resumes || suspended || pass.subpasses.empty() ||
      std::ranges::any_of(pass.attachments, lacksImage))
    return std::nullopt;
  for (size_t index = 0; index < pass.attachments.size(); ++index)
    pass.formats.push_back(state::attachmentFormat(model, tree[pass.begin.node].call, pass, index));
  return pass;
}

}  // namespace

RenderPasses::RenderPasses(const Analysis& analysis) {
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  const std::vector<model::Unit>& units = analysis.accesses().units();
  requireKnownAccesses(analysis);

  // A site is the nth pass of a frame, or with no frames of a submit, that has some label and some attachment.
  using Target = std::tuple<Id, VkImageAspectFlags, uint32_t, uint32_t, std::string>;
  struct Sites {
    std::vector<uint32_t> inTurn;
    uint64_t round = 0;
    size_t next = 0;
  };
  std::map<Target, Sites> targets;
  for (model::UnitIndex unit = 0; unit < units.size(); ++unit) {
    if (tree[units[unit].pass].pass != model::PassKind::Render) continue;
    std::optional<PassInstance> pass = instanceOf(model, units[unit]);
    if (!pass) continue;
    pass->unit = unit;
    const NodeIndex round = enclosing(tree, pass->node, model.counts().frames ? NodeKind::Frame : NodeKind::Submit);
    const std::string label = enclosing(tree, pass->node, NodeKind::Group) == kRoot ? "" : tree.label(pass->node);
    for (const state::Attachment& each : pass->attachments) {
      Sites& sites =
          targets[{each.image, each.range.aspectMask, each.range.baseMipLevel, each.range.baseArrayLayer, label}];
      if (std::exchange(sites.round, round) != round) sites.next = 0;
      if (sites.next == sites.inTurn.size()) {
        sites.inTurn.push_back(static_cast<uint32_t>(siteSizes_.size()));
        siteSizes_.push_back(0);
      }
      pass->sites.push_back(sites.inTurn[sites.next++]);
      ++siteSizes_[pass->sites.back()];
    }
    all_.push_back(std::move(*pass));
  }
}

const PassInstance* RenderPasses::at(const model::Position& position) const {
  const auto found = std::ranges::lower_bound(all_, position, {}, &PassInstance::end);
  return found != all_.end() && found->begin <= position ? &*found : nullptr;
}

std::vector<AttachmentGroup> groupsOf(const Model& model, const PassInstance& pass,
                                      const std::vector<uint32_t>& indices) {
  std::vector<AttachmentGroup> groups;
  for (const uint32_t index : indices) {
    const state::Attachment& attachment = pass.attachments[index];
    auto group = std::ranges::find(groups, attachment.image, &AttachmentGroup::image);
    if (group == groups.end()) group = groups.insert(group, {attachment.image});
    group->indices.push_back(index);
    group->bytes += bytesOf(model, pass, attachment);
  }
  for (AttachmentGroup& group : groups) {
    VkImageAspectFlags aspects = 0;
    for (const uint32_t index : group.indices) aspects |= pass.attachments[index].range.aspectMask;
    group.words = mention(model, group.image);
    if (aspects == api::aspectsOf(model.image(group.image)->format)) continue;
    if (aspects == VK_IMAGE_ASPECT_DEPTH_BIT) group.words = "the depth of " + group.words;
    if (aspects == VK_IMAGE_ASPECT_STENCIL_BIT) group.words = "the stencil of " + group.words;
  }
  return groups;
}

uint64_t bytesOf(const Model& model, const PassInstance& pass, const state::Attachment& attachment) {
  const VkImageCreateInfo& image = *model.image(attachment.image);
  if (!api::findFormat(image.format)) return 0;
  const api::Format& format = api::formatOfAspect(image.format, attachment.range.aspectMask);
  return api::packedSize(format, {pass.area.extent.width, pass.area.extent.height, pass.layers}) * image.samples;
}

bool isResolveSource(const PassInstance& pass, size_t index) {
  const VkImageAspectFlags aspect = pass.attachments[index].range.aspectMask;
  for (const state::Subpass& subpass : pass.subpasses) {
    for (size_t i = 0; i < std::min(subpass.colors.size(), subpass.resolves.size()); ++i)
      if (subpass.colors[i] == index && subpass.resolves[i]) return true;
    if (subpass.depth != index && subpass.stencil != index) continue;
    for (const state::Attachment& other : pass.attachments)
      if (other.resolved && other.range.aspectMask == aspect) return true;
  }
  return false;
}

}  // namespace vkscope::plugins::insights
