#include "plugins/compare/work.h"

#include <algorithm>

#include "replay/model/enclosing.h"
#include "replay/state/effects.h"

namespace vkscope::plugins::compare {
namespace {

using model::kRoot;
using model::NodeIndex;
using model::NodeKind;
using model::PlacedAccess;

bool ordersOrMeasures(api::CallId call) {
  const std::string_view name = api::callOf(call).name;
  return state::isBarrier(call) ||
         std::ranges::any_of(std::array{"Query", "Timestamp", "Event"},
                             [&](const char* word) { return name.find(word) != std::string_view::npos; });
}

class Builder {
 public:
  explicit Builder(Work& work)
      : work_(work), model_(work.model), tree_(model_.tree()), data_(model_), finder_(model_, data_, work.blocks) {
    for (const auto& [id, usage] : work.table.resources()) {
      for (const PlacedAccess& access : usage.accesses) {
        if (!model_.steps()[access.position.step].isBatch()) continue;
        accesses_.push_back(&access);
        if (access.writes()) written_.insert(id);
        if (access.how.use == state::Use::Uniform) work_.uniforms.insert(id);
      }
    }
    std::ranges::stable_sort(accesses_, {}, &PlacedAccess::position);
  }

  void build() {
    for (const model::Step& step : model_.steps()) {
      finder_.beginStep(step);
      if (!step.isBatch()) data_.apply(step.record);
      for (NodeIndex node = step.node; step.isBatch() && node < step.end; ++node) visit(node);
    }
    if (pass_) addCalls(*pass_, "after it");
    std::set<std::pair<api::Id, uint32_t>> families;
    for (const model::Step& step : model_.steps())
      if (step.isBatch()) families.emplace(step.device, step.queueFamily);
    if (families.size() > 1) work_.notes.insert("Not compared: which queue runs the work, and its semaphores.");
    if (model_.cutShort()) work_.notes.insert("A trace is cut short, since its program died.");
  }

 private:
  Item& add(Item& parent, NodeIndex node) {
    const NodeIndex group = model::enclosing(tree_, node, NodeKind::Group);
    return parent.children.emplace_back(Item{node, group == kRoot ? "" : tree_.label(group)});
  }

  void addCalls(Item& item, const char* when) {
    if (!calls_.empty()) item.facts.blocks.push_back(finder_.ofCalls(std::exchange(calls_, {}), when));
  }

  void visit(NodeIndex node) {
    const model::Node& each = tree_[node];
    if (each.kind == NodeKind::Pass && (!each.continued || !pass_)) {
      const NodeIndex frame = model::frameAround(tree_, node);
      std::vector<Item>& top = work_.root.children;
      if (frame != kRoot && (top.empty() || top.back().node != frame)) top.push_back({frame});
      pass_ = &add(frame == kRoot ? work_.root : top.back(), node);
      pass_->facts = finder_.ofPass(node);
      addCalls(*pass_, "before it");
    }
    if (!each.isLeaf()) return;
    Item* item = pass_ && node <= tree_.lastOf(pass_->node) ? pass_ : nullptr;
    if (item && each.kind != NodeKind::Call) {
      item = &add(*pass_, node);
      item->facts = finder_.ofCommand(node);
      addCalls(*item, "before it");
      if (item->facts.lacksBindings)
        work_.notes.insert("Not compared: the bindings and constants of a shader whose code cannot be read.");
    }
    if (each.kind == NodeKind::Call && ordersOrMeasures(each.call.call)) calls_.push_back(node);

    const size_t first = next_;
    while (next_ < accesses_.size() && accesses_[next_]->position.node <= node) ++next_;
    const auto own = std::span(accesses_).subspan(first, next_ - first);
    for (const PlacedAccess* access : own)
      if (item && access->reads()) addRead(*item, *access);
    for (const PlacedAccess* access : own) {
      if (access->kind == state::Access::Kind::Read) continue;
      if (item) item->writes.push_back(access);
      // A shader that follows addresses may write any buffer, which would leave nothing known.
      if (access->how.unproven) continue;
      for (const state::Range part : model::partsOf(model_.findResource(access->resource), *access))
        data_.forget(access->resource, part);
    }
    data_.apply(each.call);
  }

  // Uniforms are facts, and a shader binding table holds the driver's own handles.
  void addRead(Item& item, const PlacedAccess& access) {
    if (access.how.use == state::Use::ShaderTable)
      work_.notes.insert("Not compared: the contents of shader binding tables.");
    if (access.how.use == state::Use::Uniform || access.how.use == state::Use::ShaderTable) return;
    const std::vector<state::Range> parts = model::partsOf(model_.findResource(access.resource), access);
    if (parts.empty()) return;
    Read read{&access,
              data_.piecesOf(access.resource, {parts[0].offset, state::endOf(parts.back()) - parts[0].offset})};
    if (read.pieces.empty()) return;
    const api::CallId call = tree_[access.position.node].call.call;
    const bool isFollowed = call == api::CallId::CmdCopyBuffer || call == api::CallId::CmdCopyBuffer2;
    const bool isLeftOver = written_.contains(access.resource) && std::ranges::all_of(read.pieces, &Piece::carried);
    if (isFollowed || isLeftOver || work_.uniforms.contains(access.resource)) read.weight = Weight::Effect;
    item.reads.push_back(std::move(read));
  }

  Work& work_;
  const model::Model& model_;
  const model::Tree& tree_;
  GivenData data_;
  FactFinder finder_;
  std::vector<const PlacedAccess*> accesses_;
  size_t next_ = 0;
  std::set<api::Id> written_;
  std::vector<NodeIndex> calls_;  // Those that order or measure, since the last item.
  Item* pass_ = nullptr;
};

void giveKeys(const model::Tree& tree, Item& item, uint64_t around) {
  const model::Node& node = tree[item.node];
  uint64_t facts = 0;
  item.resources = around;
  for (const Block* block : item.facts.blocks) {
    if (block->hash) facts = mix(facts, block->hash);
    if (block->resources) item.resources = mix(item.resources, block->resources);
  }
  const uint64_t name = hashOfText(item.name);
  const uint64_t looseName = hashOfText(withoutNumbers(item.name));
  if (node.isLeaf()) {
    const uint64_t call = mix(uint64_t(node.kind), uint64_t(node.call.call) + 1);
    const uint64_t shaders = mix(call, item.facts.shaders);
    const uint64_t arguments = item.facts.blocks[0]->hash;
    const uint64_t shape = mix(mix(shaders, arguments), mix(item.resources, looseName));
    item.keys = {mix(shape, facts), shape, mix(shaders, arguments), shaders, mix(call, arguments + 1), call};
    return;
  }
  std::array<uint64_t, Item::kTiers> inside{};
  for (Item& child : item.children) {
    giveKeys(tree, child, item.resources);
    for (size_t tier = 0; tier < Item::kTiers; ++tier) inside[tier] = mix(inside[tier], child.keys[tier]);
  }
  const uint64_t kind = mix(uint64_t(node.kind), uint64_t(node.pass));
  if (node.kind != NodeKind::Pass) {
    item.keys = {inside[Item::kExact], inside[Item::kShape], inside.back(), kind, kind, kind};
    return;
  }
  // A render pass is known by its attachments, and any other by what its first command names.
  const uint64_t target =
      mix(kind, item.resources || item.children.empty() ? item.resources : item.children[0].resources);
  const uint64_t shape = mix(target, inside[Item::kShape]);
  item.keys = {
      mix(mix(shape, name), mix(facts, inside[Item::kExact])),    mix(shape, name),       mix(target, name),
      item.name.empty() ? mix(kind, inside[3]) : mix(kind, name), mix(target, inside[2]), mix(kind, looseName)};
}

}  // namespace

Work::Work(const model::Model& model, const model::AccessTable& table) : model(model), table(table) {
  Builder(*this).build();
  giveKeys(model.tree(), root, 0);
}

}  // namespace vkscope::plugins::compare
