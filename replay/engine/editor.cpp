#include "replay/engine/editor.h"

#include "replay/model/setters.h"

namespace vkscope::engine {

using model::kRoot;
using model::NodeIndex;
using model::NodeKind;
using state::Use;
using When = Poison::When;

namespace {

// Any pattern but zeros could make a command read far out of bounds, or run for hours.
bool steersCommands(const model::ResourceUsage& usage) {
  return std::ranges::any_of(usage.accesses, [](const model::PlacedAccess& each) {
    return each.how.use == Use::Indirect || each.how.use == Use::Index || each.how.use == Use::BuildInput ||
           each.how.use == Use::ShaderTable;
  });
}

bool draws(const model::Tree& tree, NodeIndex pass) {
  for (NodeIndex node = pass; node < tree[pass].end; ++node)
    if (tree[node].isLeaf() && tree[node].kind != NodeKind::Call) return true;
  return false;
}

}  // namespace

Edited applyEdits(const model::Model& model, const model::AccessTable& table, std::span<const Edit> edits,
                  std::optional<Pattern> pattern) {
  // A merge takes the operations that other edits have set, and a chain of merges grows from its start.
  const auto turnOf = [](const Edit& edit) {
    const auto* merge = std::get_if<MergePasses>(&edit);
    return merge ? merge->first : kRoot;
  };
  std::vector<Edit> ordered(edits.begin(), edits.end());
  std::ranges::stable_sort(ordered, {}, turnOf);
  Editor editor(model, table, pattern);
  for (const Edit& edit : ordered) std::visit([&](const auto& each) { editor.apply(each); }, edit);
  return std::move(editor).finish();
}

Edited Editor::finish() && {
  if (dropsCalls_) requireOwnState();
  if (!result_.changes.skipped.empty()) poisonWhatIsSkipped();
  const auto isInMergedPass = [&](Gap gap) {
    const auto next = mergedInto_.lower_bound(gap.node);
    return next != mergedInto_.end() && next->second < gap.node;
  };
  for (const auto& [gap, interjection] : trace_->interjections())
    if (isInMergedPass(gap)) fail(ErrorCode::Unsupported, "contents cannot be replaced between passes that are merged");
  std::erase_if(result_.watches, [&](const Edited::Watch& watch) {
    return isInMergedPass(watch.gap) || unstored_.contains({watch.gap, watch.image});
  });
  result_.changesWork = !trace_->commands().empty() || !result_.changes.skipped.empty() ||
                        std::ranges::any_of(trace_->objects(), [&](auto& each) { return model_.find(each.first); });
  result_.changes.edited = trace_;
  return std::move(result_);
}

const model::Node& Editor::nodeAt(NodeIndex node) const {
  if (node == kRoot || node >= tree_.size()) fail(ErrorCode::Unsupported, "an edit names no node of the trace");
  return tree_[node];
}

const model::Resource& Editor::usedResource(api::Id id) const {
  const model::Resource* resource = model_.findResource(id);
  if (!resource) fail(ErrorCode::Unsupported, "an edit names no buffer or image of the trace");
  if (!resource->used) fail(ErrorCode::Unsupported, "the captured work never uses {}", model_.nameOf(id));
  return *resource;
}

std::optional<Editor::Gap> Editor::gapAt(NodeIndex node, When when, api::Id device) const {
  if (const NodeIndex pass = tree_.renderPassAround(node); pass != kRoot) node = pass;
  const NodeIndex last = when == When::Before ? node : tree_.lastOf(node);
  const auto fits = [&](const model::Step& step) { return step.isBatch() && step.device == device; };
  const std::vector<model::Step>& steps = model_.steps();
  const auto after = std::ranges::upper_bound(steps, last, {}, &model::Step::node);
  const auto earlier = std::find_if(std::make_reverse_iterator(after), steps.rend(), fits);
  if (earlier != steps.rend() && when == When::After) return Gap{earlier->node, std::min(last + 1, earlier->end)};
  if (earlier != steps.rend() && node < earlier->end) return Gap{earlier->node, node};
  const auto later = std::find_if(after, steps.end(), fits);
  return later == steps.end() ? std::nullopt : std::optional(Gap{later->node, later->node});
}

// The node is a command's or a pass's.
const model::Step& Editor::batchOf(NodeIndex node) const {
  const auto after = std::ranges::upper_bound(model_.steps(), node, {}, &model::Step::node);
  const auto batch =
      std::find_if(std::make_reverse_iterator(after), model_.steps().rend(), std::mem_fn(&model::Step::isBatch));
  if (batch == model_.steps().rend() || node >= batch->end)
    fail(ErrorCode::Unsupported, "{} is not among the commands of a submit", tree_.path(node));
  return *batch;
}

void Editor::apply(const Skip& edit) {
  nodeAt(edit.node);
  std::vector<bool>& skipped = result_.changes.skipped;
  skipped.resize(tree_.size());
  for (NodeIndex part = edit.node; part != kRoot; part = tree_[part].continuation)
    std::fill(skipped.begin() + part, skipped.begin() + tree_[part].end, true);
}

// What is left in place of skipped work may be just what it would have written: zeros, or last frame's picture. Which
// part of a range it would have reached is not known, so all of the range must be unneeded.
void Editor::poisonWhatIsSkipped() {
  for (const auto& [id, usage] : table_.resources()) {
    const model::Resource& resource = *model_.findResource(id);
    for (const model::PlacedAccess& access : usage.accesses) {
      const NodeIndex node = access.position.node;
      if (!access.writes() || access.how.use == Use::Layout || !model_.steps()[access.position.step].isBatch())
        continue;
      const NodeIndex pass = tree_.renderPassAround(node);
      const bool byShader = access.how.use == Use::Storage || access.how.use == Use::Address;
      if (!result_.changes.skips(pass == kRoot || byShader ? node : pass) || !canPoison(resource)) continue;
      if (pass == kRoot || access.how.whole || draws(tree_, pass))
        poison(resource, access, gapAt(node, When::After, resource.device));
    }
  }
}

void Editor::apply(const DropCall& edit) {
  const model::Node& node = nodeAt(edit.node);
  if (node.kind != NodeKind::Call || !model::setsState(node.call.call))
    fail(ErrorCode::Unsupported, "{} is no bind, push or dynamic state", tree_.path(edit.node));
  trace_->command(edit.node).own = {};
  dropsCalls_ = true;
}

// A replay runs a batch as one command buffer, so state that the program would lose could stand in for a dropped call.
void Editor::requireOwnState() const {
  for (const model::Step& batch : model_.steps()) {
    if (!batch.isBatch()) continue;
    std::map<api::CallId, NodeIndex> lastKept;
    std::map<api::CallId, NodeIndex> inherited;  // The dropped calls that nothing of the program's stands in for.
    NodeIndex start = batch.node;
    NodeIndex secondaryEnd = kRoot;
    for (NodeIndex index = batch.node; index < batch.end; ++index) {
      const model::Node& node = tree_[index];
      if (node.kind == NodeKind::CommandBuffer && node.secondary) secondaryEnd = node.end;
      if ((node.kind == NodeKind::CommandBuffer && !node.continued) || index == secondaryEnd) {
        start = index;
        inherited.clear();
      }
      if ((node.kind == NodeKind::Draw || node.kind == NodeKind::Dispatch) && !inherited.empty())
        fail(ErrorCode::Unsupported, "without {}, a replay would keep the state of an earlier command buffer",
             tree_.path(inherited.begin()->second));
      if (node.kind != NodeKind::Call) continue;
      if (!trace_->leavesOut(index)) {
        lastKept[node.call.call] = index;
        inherited.erase(node.call.call);
      } else if (const auto kept = lastKept.find(node.call.call);
                 kept != lastKept.end() && kept->second < start && model::setsState(node.call.call)) {
        inherited[node.call.call] = index;
      }
    }
  }
}

void Editor::apply(const Poison& edit) {
  nodeAt(edit.node);
  const model::Resource& resource = usedResource(edit.resource);
  if (!canPoison(resource))
    fail(ErrorCode::Unsupported, "{} has a format that cannot be cleared", model_.nameOf(resource.id));
  poison(resource, {.bytes = {edit.offset, edit.size}, .range = edit.range},
         gapAt(edit.node, edit.when, resource.device));
}

void Editor::poison(const model::Resource& resource, const state::Access& part, std::optional<Gap> gap) {
  // Outside its life its memory is another resource's.
  if (!gap || gap->batch < resource.created || (resource.destroyed != kRoot && gap->batch > resource.destroyed)) return;
  notePoisoned(resource);
  if (!pattern_) return;
  const bool onlyZeros = resource.buffer && steersCommands(table_.resources().at(resource.id));
  trace_->interject(*gap, poisonPart(*trace_, resource, part, onlyZeros ? Pattern::Low : *pattern_));
}

void Editor::notePoisoned(const model::Resource& resource) {
  result_.altered.insert(resource.id);
  result_.patterns = std::max(result_.patterns, kPatterns.size() - (canHoldNaN(resource) ? 0 : 1));
}

}  // namespace vkscope::engine
