// What the draw changes in its attachments, and whether that lasts until something looks at them.

#include <set>

#include "plugins/inspector/invisible/inquiry.h"
#include "replay/engine/funnel.h"
#include "replay/engine/task.h"
#include "replay/model/enclosing.h"
#include "replay/model/outputs.h"

namespace vkscope::plugins::inspector {
namespace {

using api::valueName;
using model::kRoot;
using model::NodeIndex;
using Slot = state::Subpass::Slot;

// One attachment of the draw, with all its layers and samples.
class Target {
 public:
  Target(const Inquiry& inquiry, size_t slot) : inquiry_(inquiry), slot_(slot) {}

  size_t slot() const { return slot_; }
  const state::Attachment& attachment() const { return inquiry_.pass.attachments[slot_]; }
  std::string name() const { return inquiry_.model.nameOf(attachment().image); }

  bool overlaps(const VkImageSubresourceRange& range) const {
    const state::Subresources parts(*inquiry_.model.image(attachment().image));
    const std::vector<size_t> own = parts.indicesOf(attachment().range);
    const std::vector<size_t> other = parts.indicesOf(range);
    return std::ranges::find_first_of(own, other) != own.end();
  }

  uint64_t pixelsChanged() const { return pixelsOwedAt(inquiry_.draw); }
  // Those that would be otherwise, just after the node, had the draw been left out.
  uint64_t pixelsOwedAt(NodeIndex node) const {
    return engine::runTask(inquiry_.worker, engine::DrawShareTask{inquiry_.draw, static_cast<uint32_t>(slot_), node},
                           inquiry_.monitor);
  }

 private:
  const Inquiry& inquiry_;
  size_t slot_;
};

// The first thing after the draw that looks at an attachment, or that leaves nothing of it.
struct Ending {
  enum class Kind : uint8_t { Read, Resolved, Presented, FrameEnds, NotStored, Discarded };

  Kind kind = Kind::FrameEnds;
  NodeIndex node = kRoot;
  // The commands before it that may write the attachment, in order.
  std::vector<NodeIndex> writers;

  bool isSeen() const { return kind <= Kind::FrameEnds; }
};

bool isResolvedIn(const model::Model& model, NodeIndex pass, const Target& target) {
  const state::RenderPass described = state::describeRenderPass(model, model.tree()[pass + 1].call);
  const auto isTarget = [&](Slot slot) {
    return slot && described.attachments[*slot].image == target.attachment().image;
  };
  const bool resolvesDepth = std::ranges::any_of(described.attachments, [&](const state::Attachment& each) {
    return each.resolved && each.range.aspectMask != VK_IMAGE_ASPECT_COLOR_BIT &&
           (each.range.aspectMask & target.attachment().range.aspectMask);
  });
  return std::ranges::any_of(described.subpasses, [&](const state::Subpass& subpass) {
    for (size_t i = 0; i < std::min(subpass.colors.size(), subpass.resolves.size()); ++i)
      if (subpass.resolves[i] && isTarget(subpass.colors[i])) return true;
    return resolvesDepth && (isTarget(subpass.depth) || isTarget(subpass.stencil));
  });
}

Ending endingOf(const Inquiry& inquiry, const model::AccessTable& table, const Target& target) {
  using Kind = state::Access::Kind;
  using state::Use;
  const model::Tree& tree = inquiry.model.tree();
  const api::Id image = target.attachment().image;
  const NodeIndex frame = model::frameAround(tree, inquiry.draw);
  Ending ending{.node = frame == kRoot ? tree.size() : tree[frame].end};
  for (const model::Outputs::Look& look : model::findOutputs(inquiry.model).looks)
    if (look.presented && look.resource == image && look.position.node > inquiry.draw &&
        look.position.node < ending.node)
      ending = {Ending::Kind::Presented, look.position.node};

  std::set<NodeIndex> writers;
  std::set<NodeIndex> passes{inquiry.passNode};
  for (const model::PlacedAccess& access : table.resources().at(image).accesses) {
    const NodeIndex node = access.position.node;
    if (node <= inquiry.draw || access.kind == Kind::Transition || !target.overlaps(access.range)) continue;
    if (node > ending.node || node >= tree.size() || (node == ending.node && ending.kind == Ending::Kind::FrameEnds))
      break;
    const Use use = access.how.use;
    const NodeIndex pass = tree.renderPassAround(node);
    std::optional<Ending::Kind> kind;
    if (use == Use::Store && pass != kRoot && isResolvedIn(inquiry.model, pass, target)) {
      kind = Ending::Kind::Resolved;
    } else if (access.reads() && use != Use::Load && use != Use::Store && use != Use::Clear && use != Use::Resolve) {
      kind = Ending::Kind::Read;
    } else if (access.kind == Kind::Discard && use == Use::Store) {
      kind = Ending::Kind::NotStored;
    } else if (access.kind == Kind::Discard && !access.cleared && use != Use::Transfer) {
      kind = Ending::Kind::Discarded;
    }
    if (pass != kRoot && (use == Use::Load || use == Use::Store || use == Use::Clear)) passes.insert(pass);
    if (kind) {
      ending = {*kind, node};
      writers.erase(node);
      break;
    }
    // What a pass stores was written by its commands.
    if (access.writes() && use != Use::Store) writers.insert(node);
  }
  for (const NodeIndex pass : passes)
    for (NodeIndex node = std::max(pass, inquiry.draw) + 1; node < std::min(tree[pass].end, ending.node); ++node)
      if (tree[node].isLeaf() && (tree[node].kind != model::NodeKind::Call || node == pass + 1)) writers.insert(node);
  ending.writers.assign(writers.begin(), writers.end());
  return ending;
}

// The access table lists a read that a pass repeats only once.
bool isReadEarlierInPass(const Inquiry& inquiry, const model::AccessTable& table, const Target& target) {
  return std::ranges::any_of(table.resources().at(target.attachment().image).accesses, [&](const auto& access) {
    const NodeIndex node = access.position.node;
    return node > inquiry.passNode && node <= inquiry.draw && access.reads() &&
           inquiry.model.tree()[node].kind == model::NodeKind::Draw && target.overlaps(access.range);
  });
}

void blameWrites(Inquiry& inquiry, bool hasColors) {
  const model::FixedState& fixed = inquiry.state.fixed;
  if (hasColors) {
    inquiry.blame(
        Cause::WriteMask, "Its samples pass every test, but the write mask keeps every colour channel.",
        "Set colorWriteMask, which is 0 in a zeroed structure, unless the draw is only for depth or stencil.");
    for (size_t i = 0; i < inquiry.subpass.colors.size(); ++i) {
      if (!inquiry.subpass.colors[i]) continue;
      inquiry.addState(text("colorWriteMask[{}]", i), valueName("VkColorComponentFlags", fixed.writeMask(i)),
                       {VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT});
    }
    return;
  }
  inquiry.blame(Cause::WriteMask, "Its samples pass every test, but it has no colour attachment and writes no depth.",
                "Depth is written only with both depthTestEnable and depthWriteEnable.");
  inquiry.addState("depthTestEnable", fixed.depthTest ? "true" : "false", {VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE});
  inquiry.addState("depthWriteEnable", fixed.depthWrite ? "true" : "false", {VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE});
}

void blameValues(Inquiry& inquiry, const std::vector<Target>& targets) {
  const model::FixedState& fixed = inquiry.state.fixed;
  for (size_t i = 0; i < std::min(inquiry.subpass.colors.size(), fixed.blend.size()); ++i) {
    const VkPipelineColorBlendAttachmentState& blend = fixed.blend[i];
    if (!inquiry.subpass.colors[i] || !fixed.writeMask(i) || !blend.blendEnable || fixed.logicOpEnable) continue;
    inquiry.addState(
        text("blend[{}]", i),
        text("{}, {}, {}", valueName("VkBlendFactor", blend.srcColorBlendFactor),
             valueName("VkBlendFactor", blend.dstColorBlendFactor), valueName("VkBlendOp", blend.colorBlendOp)),
        {VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT});
  }
  if (fixed.logicOpEnable)
    inquiry.addState("logicOp", valueName("VkLogicOp", fixed.logicOp), {VK_DYNAMIC_STATE_LOGIC_OP_EXT});
  if (inquiry.answer.facts.empty()) {
    inquiry.blame(Cause::SameValues, "Its samples pass every test, but it writes the values that are already there.",
                  "Look at what the fragment shader outputs, and whether the same thing was drawn before.");
  } else {
    inquiry.blame(Cause::Blend, "Its samples pass every test, but blending leaves every pixel as it was.",
                  "Look at the alpha that the fragment shader outputs, and at the blend factors.");
  }
  for (size_t i = 0; i < inquiry.subpass.colors.size(); ++i)
    if (inquiry.subpass.colors[i] && fixed.writeMask(i) != 0xf)
      inquiry.addState(text("colorWriteMask[{}]", i), valueName("VkColorComponentFlags", fixed.writeMask(i)),
                       {VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT});
  for (const Target& target : targets) inquiry.linkAttachment("Attachment", target.slot());
}

// The colour attachments that it may write. With none in the subpass, depth and stencil.
std::vector<Target> targetsOf(const Inquiry& inquiry, bool colors) {
  const model::FixedState& fixed = inquiry.state.fixed;
  std::vector<Target> targets;
  const auto add = [&](Slot slot, bool written) {
    if (written && slot && inquiry.model.image(inquiry.pass.attachments[*slot].image))
      targets.emplace_back(inquiry, *slot);
  };
  for (size_t i = 0; colors && i < inquiry.subpass.colors.size(); ++i)
    add(inquiry.subpass.colors[i], fixed.writeMask(i));
  add(inquiry.subpass.depth, !colors && fixed.depthTest && fixed.depthWrite);
  add(inquiry.subpass.stencil, !colors && fixed.stencilTest && (fixed.front.writeMask | fixed.back.writeMask));
  return targets;
}

void reportVisible(Inquiry& inquiry, const Target& target, const Ending& ending, uint64_t pixels) {
  constexpr std::array kWhen{"is next read", "is resolved", "is presented", "is left for later work"};
  inquiry.answer.summary =
      text("The draw is visible: {} of {} still {} it when that {}.", counted(pixels, "pixel"), target.name(),
           pixels == 1 ? "shows" : "show", kWhen.at(static_cast<size_t>(ending.kind)));
  if (ending.kind != Ending::Kind::Presented)
    inquiry.answer.advice =
        "If it is missing from the final picture, follow the attachment into the work that reads it.";
  inquiry.linkAttachment("Attachment", target.slot());
  if (ending.kind == Ending::Kind::Read) inquiry.linkNode("Read by", ending.node);
  if (ending.kind == Ending::Kind::Resolved) inquiry.linkNode("Resolved by", ending.node);
}

struct LastLoss {
  const Target* target = nullptr;
  NodeIndex node = kRoot;
  std::optional<Ending::Kind> ending;  // With none, it is covered.
};

void blameLoss(Inquiry& inquiry, const LastLoss& loss, uint64_t changed) {
  const std::string what = text("The draw changes {} of {}", counted(changed, "pixel"), loss.target->name());
  if (!loss.ending) {
    inquiry.blame(Cause::Covered, text("{}, but later work covers {}.", what, changed == 1 ? "it" : "them all"),
                  "If it should be in front, check where its transforms place it. Then check the order of the two, the "
                  "later one's depth test, and whether a later pass clears in place of loading.");
    inquiry.linkNode("Covered by", loss.node);
  } else if (loss.ending == Ending::Kind::NotStored) {
    inquiry.blame(Cause::NotStored, text("{}, but a pass ends without storing that attachment.", what),
                  "Use VK_ATTACHMENT_STORE_OP_STORE, or resolve the attachment.");
    inquiry.linkNode("Not stored by", loss.node);
  } else {
    inquiry.blame(Cause::NotStored, text("{}, but its contents are discarded before anything reads them.", what),
                  "Look for VK_ATTACHMENT_LOAD_OP_DONT_CARE, or a transition from VK_IMAGE_LAYOUT_UNDEFINED.");
    inquiry.linkNode("Discarded by", loss.node);
  }
  inquiry.linkAttachment("Attachment", loss.target->slot());
}

}  // namespace

bool checkAttachments(Inquiry& inquiry, const model::AccessTable& table) {
  const bool hasColors = std::ranges::any_of(inquiry.subpass.colors, [](Slot slot) { return slot.has_value(); });
  const std::vector<Target> targets = targetsOf(inquiry, hasColors);
  const auto addWritten = [&](uint64_t pixels) {
    return inquiry.addStage("written", "Pixels changed", pixels, "pixels");
  };
  if (targets.empty()) {
    blameWrites(inquiry, hasColors);
    for (const Target& other : targetsOf(inquiry, false))
      inquiry.addFact(other.slot() == inquiry.subpass.depth ? "depth changed" : "stencil changed",
                      counted(other.pixelsChanged(), "pixel"));
    return addWritten(0);
  }

  // The draw is lost where the last of its attachments loses it.
  LastLoss last;
  uint64_t lastChanged = 0;
  for (const Target& target : targets) {
    const uint64_t changed = target.pixelsChanged();
    if (!changed) continue;
    const Ending ending = endingOf(inquiry, table, target);
    const uint64_t kept = ending.writers.empty() ? changed : target.pixelsOwedAt(ending.writers.back());
    if (kept && ending.isSeen()) {
      reportVisible(inquiry, target, ending, kept);
      addWritten(changed);
      return inquiry.addStage("kept", "After later work", kept, "pixels");
    }
    LastLoss loss{&target, ending.node, ending.kind};
    if (!kept) {
      const auto covering = std::partition_point(ending.writers.begin(), ending.writers.end() - 1,
                                                 [&](NodeIndex node) { return target.pixelsOwedAt(node) != 0; });
      loss = {&target, *covering};
    }
    if (loss.node <= last.node) continue;
    last = loss;
    lastChanged = changed;
  }
  if (!addWritten(lastChanged)) {
    blameValues(inquiry, targets);
    return false;
  }
  blameLoss(inquiry, last, lastChanged);
  if (isReadEarlierInPass(inquiry, table, *last.target))
    inquiry.answer.warnings.push_back(
        text("Shaders of this pass read {}. If a later one reads it in the same way, it may see the draw.",
             last.target->name()));
  return inquiry.addStage("kept", "After later work", 0, "pixels");
}

}  // namespace vkscope::plugins::inspector
