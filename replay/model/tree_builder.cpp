#include "replay/model/tree_builder.h"

#include <algorithm>

#include "replay/base/utf8.h"
#include "replay/model/limits.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::model {

TreeBuilder::TreeBuilder(Tree& tree, Counts& counts, std::function<std::string(Id)> nameOf)
    : tree_(tree), counts_(counts), stack_(1) {
  tree_.nameOf_ = std::move(nameOf);
  tree_.nodes_.emplace_back();
}

template <class Predicate>
std::optional<size_t> TreeBuilder::innermost(Predicate matches) const {
  for (size_t place = stack_.size(); place-- > 1;)
    if (!stack_[place].ended && matches(stack_[place])) return place;
  return std::nullopt;
}

std::optional<size_t> TreeBuilder::openRenderPass() const {
  return innermost([](const Scope& scope) { return scope.node.pass == PassKind::Render; });
}

NodeIndex TreeBuilder::append(Node node, Scope& parent) {
  if (tree_.nodes_.size() >= kMaxNodes)
    fail(ErrorCode::Unsupported, "the tree is over the limit of {} nodes", kMaxNodes);
  const NodeIndex index = tree_.size();
  node.parent = parent.index;
  node.end = index + 1;
  if (node.kind != NodeKind::Frame && node.kind != NodeKind::Submit)
    node.number = ++parent.childrenByKind[static_cast<size_t>(node.kind)];
  tree_.nodes_.push_back(node);
  return index;
}

// Scopes with no node are always the innermost ones.
void TreeBuilder::giveNodes() {
  size_t place = stack_.size();
  while (place > 1 && stack_[place - 1].index == kRoot) --place;
  for (; place < stack_.size(); ++place) {
    Scope& scope = stack_[place];
    scope.node.continued = scope.previous != kRoot;
    scope.index = append(scope.node, stack_[place - 1]);
    scope.childrenByKind = {};
    tree_.labels_[scope.index] = scope.label;
    if (scope.node.continued) tree_.nodes_[scope.previous].continuation = scope.index;
  }
}

void TreeBuilder::takeNodes(size_t from) {
  for (Scope& scope : std::span(stack_).subspan(from)) {
    if (scope.index == kRoot) continue;
    tree_.nodes_[scope.index].end = tree_.size();
    scope.previous = std::exchange(scope.index, kRoot);
  }
}

void TreeBuilder::open(Scope scope) {
  stack_.push_back(std::move(scope));
  giveNodes();
}

void TreeBuilder::close(std::optional<size_t> place) {
  if (!place) return;
  if (openRenderPass() > place) {
    stack_[*place].ended = true;
    return;
  }
  takeNodes(*place);
  stack_.erase(stack_.begin() + static_cast<ptrdiff_t>(*place));
}

void TreeBuilder::setAside(bool onQueue) {
  std::vector<Scope>& aside = onQueue ? labels_[queue_].onQueue : labels_[queue_].inCommands;
  size_t first = stack_.size();
  while (stack_[first - 1].isLabel(onQueue)) --first;
  takeNodes(first);
  aside.insert(aside.end(), stack_.begin() + static_cast<ptrdiff_t>(first), stack_.end());
  stack_.resize(first);
}

void TreeBuilder::bringBack(bool onQueue) {
  std::vector<Scope>& aside = onQueue ? labels_[queue_].onQueue : labels_[queue_].inCommands;
  stack_.insert(stack_.end(), aside.begin(), aside.end());
  aside.clear();
}

void TreeBuilder::beginFrame(uint32_t number) {
  setAside(true);
  open({{.kind = NodeKind::Frame, .number = number}, text("Frame {}", number)});
  bringBack(true);
  ++counts_.frames;
}

void TreeBuilder::endFrame() {
  close(innermost([](const Scope& scope) { return scope.node.kind == NodeKind::Frame; }));
}

void TreeBuilder::useQueue(Id queue) {
  if (queue == queue_) return;
  setAside(true);
  queue_ = queue;
  bringBack(true);
}

void TreeBuilder::reopenLabel(bool onQueue, std::string_view name) {
  std::vector<Scope>& scopes = onQueue ? stack_ : labels_[queue_].inCommands;
  droppedLabels_ |= scopes.size() >= kMaxDepth;
  if (scopes.size() < kMaxDepth) scopes.push_back({{.kind = NodeKind::Group}, validUtf8(name), onQueue});
}

NodeIndex TreeBuilder::beginSubmit(const api::Record& call, uint32_t number, NodeIndex previous) {
  open({.node = {.kind = NodeKind::Submit, .number = number, .call = call},
        .label = text("Submit {}", number),
        .previous = previous});
  if (previous == kRoot) ++counts_.submits;
  return stack_.back().index;
}

void TreeBuilder::endSubmit() {
  close(innermost([](const Scope& scope) { return scope.node.kind == NodeKind::Submit; }));
}

void TreeBuilder::endBatch() {
  closeRenderPass();
  setAside(false);
}

void TreeBuilder::beginCommandBuffer(const api::Record& begin, std::string name, bool secondary) {
  endRun();
  open({{.kind = NodeKind::CommandBuffer, .secondary = secondary, .call = begin}, std::move(name)});
  bringBack(false);
  ++counts_.commandBuffers;
}

void TreeBuilder::endCommandBuffer() {
  endRun();
  const auto isCommandBuffer = [](const Scope& scope) { return scope.node.kind == NodeKind::CommandBuffer; };
  close(innermost(isCommandBuffer));
  if (!innermost(isCommandBuffer) && !openRenderPass()) setAside(false);
}

void TreeBuilder::openPass(PassKind kind) {
  const auto group = innermost([](const Scope& scope) { return scope.node.kind == NodeKind::Group; });
  std::string label;
  if (kind == PassKind::Render) label = text("Render pass {}", ++counts_.renderPasses);
  if (kind == PassKind::Compute) label = text("Compute pass {}", ++counts_.computePasses);
  if (kind == PassKind::Transfer) label = text("Transfer pass {}", ++counts_.transferPasses);
  open({{.kind = NodeKind::Pass, .pass = kind}, group ? stack_[*group].label : label});
}

void TreeBuilder::closeRenderPass() {
  close(openRenderPass());
  for (size_t place = stack_.size(); place-- > 1;)
    if (stack_[place].ended) close(place);
  // The command buffer in which a resumed pass ended goes on outside the labels that came into it.
  const auto firstWithoutNode =
      std::find_if(stack_.begin() + 1, stack_.end(), [](const Scope& scope) { return scope.index == kRoot; });
  std::stable_partition(firstWithoutNode, stack_.end(), [](const Scope& scope) {
    return scope.node.kind == NodeKind::CommandBuffer && !scope.node.secondary;
  });
}

void TreeBuilder::endRun() {
  const PassKind pass = stack_.back().node.pass;
  if (pass == PassKind::Compute || pass == PassKind::Transfer) close(stack_.size() - 1);
}

void TreeBuilder::addLeaf(NodeKind kind, const api::Record& record) {
  giveNodes();
  append({.kind = kind, .call = record}, stack_.back());
}

void TreeBuilder::add(const api::Record& record) {
  const api::Role role = api::callOf(record.call).role;
  const std::optional<state::Label> label = state::labelOf(record);
  if (label && label->kind != state::Label::Kind::Insert) {
    endRun();
    size_t& dropped = label->onQueue ? labels_[queue_].droppedOnQueue : labels_[queue_].droppedInCommands;
    if (label->kind == state::Label::Kind::End && dropped > 0) {
      --dropped;
    } else if (label->kind == state::Label::Kind::End) {
      close(innermost([&](const Scope& scope) { return scope.isLabel(label->onQueue); }));
    } else if (stack_.size() < kMaxDepth) {
      open({{.kind = NodeKind::Group, .call = record}, validUtf8(label->name), label->onQueue});
    } else {
      droppedLabels_ = true;
      ++dropped;
    }
  } else if (role == api::Role::Draw) {
    ++counts_.draws;
    addLeaf(NodeKind::Draw, record);
  } else if (role == api::Role::Dispatch || role == api::Role::Transfer) {
    const bool computes = role == api::Role::Dispatch;
    const PassKind run = computes ? PassKind::Compute : PassKind::Transfer;
    if (stack_.back().node.pass != run && !openRenderPass()) {
      endRun();
      openPass(run);
    }
    ++(computes ? counts_.dispatches : counts_.transfers);
    addLeaf(computes ? NodeKind::Dispatch : NodeKind::Transfer, record);
  } else if (state::beginsRenderPass(record.call)) {
    const auto* dynamic = record.get<api::CmdBeginRendering>();
    suspends_ = dynamic && (dynamic->pRenderingInfo->flags & VK_RENDERING_SUSPENDING_BIT);
    endRun();
    if (!openRenderPass()) openPass(PassKind::Render);
    addLeaf(NodeKind::Call, record);
  } else {
    if (state::isBarrier(record.call) || record.call == api::CallId::CmdExecuteCommands) endRun();
    addLeaf(NodeKind::Call, record);
    if (state::endsRenderPass(record.call) && !suspends_) closeRenderPass();
  }
}

void TreeBuilder::finish() {
  takeNodes(1);
  tree_.nodes_[kRoot].end = tree_.size();
}

}  // namespace vkscope::model
