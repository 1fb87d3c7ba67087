#include "plugins/compare/comparison.h"

#include <algorithm>
#include <filesystem>

#include "plugins/compare/sequence.h"
#include "plugins/sdk/recent.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::compare {
namespace {

using model::NodeKind;
using Items = std::vector<const Item*>;

bool isFrame(const Work& work, const Item& item) { return work.model.tree()[item.node].kind == NodeKind::Frame; }

bool hasFrames(const Work& work) {
  return std::ranges::any_of(work.root.children, [&](const Item& each) { return isFrame(work, each); });
}

class Aligner {
 public:
  explicit Aligner(Comparison& comparison)
      : comparison_(comparison), byFrames_(hasFrames(*comparison.a) && hasFrames(*comparison.b)) {}

  void add(const Item* a, const Item* b, RowIndex parent, uint32_t index) {
    const auto row = RowIndex(comparison_.rows.size());
    comparison_.rows.push_back({.a = a, .b = b, .parent = parent, .index = index});
    const Items inA = childrenOf(*comparison_.a, a);
    const Items inB = childrenOf(*comparison_.b, b);
    uint32_t count = 0;
    forEachAligned(pair(inA, inB, row == 0 && byFrames_), inA.size(), inB.size(), [&](size_t x, size_t y) {
      add(x == kAbsent ? nullptr : inA[x], y == kAbsent ? nullptr : inB[y], row, count++);
    });
    comparison_.rows[row].end = RowIndex(comparison_.rows.size());
  }

 private:
  Items childrenOf(const Work& work, const Item* item) const {
    Items items;
    for (size_t i = 0; item && i < item->children.size(); ++i) {
      const Item& child = item->children[i];
      if (byFrames_ || !isFrame(work, child)) {
        items.push_back(&child);
      } else {
        for (const Item& pass : child.children) items.push_back(&pass);
      }
    }
    return items;
  }

  static Pairs pair(const Items& a, const Items& b, bool areFrames) {
    if (a.empty() || b.empty()) return {};
    std::array<std::vector<uint64_t>, Item::kTiers> keysA;
    std::array<std::vector<uint64_t>, Item::kTiers> keysB;
    for (size_t tier = 0; tier < Item::kTiers; ++tier) {
      for (const Item* each : a) keysA[tier].push_back(each->keys[tier]);
      for (const Item* each : b) keysB[tier].push_back(each->keys[tier]);
    }
    const auto differences = [&](const Pairs& pairs) {
      size_t count = a.size() + b.size();
      for (const auto& [x, y] : pairs) count -= a[x]->keys[Item::kExact] == b[y]->keys[Item::kExact] ? 2 : 1;
      return count;
    };
    // A changed value may by chance be one that another command had, and would pull the rest out of line. Frames that
    // are exactly alike are the same moment of the program.
    const Pairs exact = pairByTiers(keysA, keysB);
    const Pairs shaped = pairByTiers(Tiers(keysA).subspan(Item::kShape), Tiers(keysB).subspan(Item::kShape));
    return differences(exact) < differences(shaped) + (areFrames ? 1 : 0) ? exact : shaped;
  }

  Comparison& comparison_;
  bool byFrames_;
};

std::string programOf(const Work& work) {
  const std::string& line = work.model.program();
  return std::filesystem::path(line.substr(0, line.find(' '))).filename();
}

std::shared_ptr<const Work> workOf(Session& session) {
  return session.state<Recent<bool, Work, 1>>().get(
      true, [&] { return Work(session.model(), session.state<model::AccessTable>()); });
}

}  // namespace

void align(Comparison& comparison) {
  Aligner(comparison).add(&comparison.a->root, &comparison.b->root, 0, 0);
  // The coarsest tier pairs any two draws, so a pair counts only if it has more than that in common. Commands that run
  // the same shaders count as one, or the many draws of a user interface would make any two programs alike.
  std::set<uint64_t> kindsA;
  std::set<uint64_t> kindsB;
  std::set<uint64_t> alikeA;
  std::set<uint64_t> alikeB;
  for (RowIndex index = 0; index < comparison.rows.size(); ++index) {
    const Row& row = comparison.rows[index];
    if (!comparison.nodeOf(index).isLeaf()) continue;
    const auto kindOf = [](const Item* item) { return item->facts.shaders ? item->facts.shaders : item->keys.back(); };
    if (row.a) kindsA.insert(kindOf(row.a));
    if (row.b) kindsB.insert(kindOf(row.b));
    if (!row.isPair()) continue;
    if ((row.a->facts.shaders && row.a->facts.shaders == row.b->facts.shaders) ||
        row.a->resources == row.b->resources || (!row.a->name.empty() && row.a->name == row.b->name)) {
      alikeA.insert(kindOf(row.a));
      alikeB.insert(kindOf(row.b));
    }
  }
  const auto share = [](size_t part, size_t whole) { return whole ? double(part) / double(whole) : 1; };
  // A short capture is like a long one that holds it.
  comparison.likeness = std::max(share(alikeA.size(), kindsA.size()), share(alikeB.size(), kindsB.size()));
  const bool isOneProgram = programOf(*comparison.a) == programOf(*comparison.b);
  comparison.related = isOneProgram ? comparison.likeness >= 0.25 : comparison.likeness > 0.5;
  if (comparison.related) return;
  comparison.rows.resize(1);
  comparison.rows[0].end = 1;
}

protocol::ComparedStatus Row::status() const {
  using Status = protocol::ComparedStatus;
  if (!isPair()) return a ? Status::Removed : Status::Added;
  return changed ? Status::Changed : Status::Same;
}

std::vector<RowIndex> Comparison::children(RowIndex row) const {
  std::vector<RowIndex> found;
  for (RowIndex child = row + 1; child < rows[row].end; child = rows[child].end) found.push_back(child);
  return found;
}

const model::Node& Comparison::nodeOf(RowIndex row) const {
  return rows[row].a ? a->model.tree()[rows[row].a->node] : b->model.tree()[rows[row].b->node];
}

std::vector<RowIndex> Comparison::passes() const {
  std::vector<RowIndex> found;
  for (RowIndex row = 1; row < rows.size(); ++row)
    if (nodeOf(row).kind == NodeKind::Pass && rows[rows[row].parent].isPair()) found.push_back(row);
  return found;
}

bool Comparison::arePartners(api::Id inA, api::Id inB) const {
  if (const auto found = partnersInB.find(inA); found != partnersInB.end() && found->second == inB) return true;
  const model::Resource* first = a->model.findResource(inA);
  const model::Resource* second = b->model.findResource(inB);
  return first && second && first->swapchain && second->swapchain;
}

std::optional<protocol::ComparedNode> describeNode(const Work& work, const Item* item) {
  if (!item) return std::nullopt;
  const model::Tree& tree = work.model.tree();
  protocol::ComparedNode node{.path = tree.path(item->node), .label = tree.label(item->node)};
  switch (tree[item->node].kind) {
    case NodeKind::Frame: node.kind = protocol::NodeKind::Frame; break;
    case NodeKind::Pass: node.kind = protocol::NodeKind::Pass; break;
    case NodeKind::Draw: node.kind = protocol::NodeKind::Draw; break;
    case NodeKind::Dispatch: node.kind = protocol::NodeKind::Dispatch; break;
    default: node.kind = protocol::NodeKind::Transfer;
  }
  if (tree[item->node].isLeaf()) node.within = tree.label(model::enclosing(tree, item->node, NodeKind::Pass));
  return node;
}

std::string quotedName(const model::Model& model, api::Id resource) {
  const std::string name = model.debugName(resource);
  return name.empty() ? model.idText(resource) : text("\"{}\"", name);
}

AddressMatcher::AddressMatcher(const Comparison& comparison)
    : comparison_(comparison),
      cursorA_(comparison.a->model.addressChanges()),
      cursorB_(comparison.b->model.addressChanges()) {}

void AddressMatcher::moveTo(model::NodeIndex inA, model::NodeIndex inB) {
  const auto at = [](model::AddressCursor& cursor, const Work& work, model::NodeIndex node) {
    const model::Step* batch = model::batchAround(work.model, node);
    return batch ? &cursor.at(batch->device, batch->node) : nullptr;
  };
  a_ = at(cursorA_, *comparison_.a, inA);
  b_ = at(cursorB_, *comparison_.b, inB);
}

bool AddressMatcher::explains(ByteSpan a, ByteSpan b, size_t offset) const {
  if (!a_ || !b_) return false;
  // The word may be either half of an address.
  for (size_t start = offset < 4 ? 0 : offset - 4; start <= offset; start += 4) {
    const auto inA = findAddress(*a_, numberAt(a, start, 8));
    const auto inB = inA ? findAddress(*b_, numberAt(b, start, 8)) : std::nullopt;
    if (!inA || !inB || inA->second != inB->second) continue;
    // A buffer that only addresses lead to has no partner to go by.
    if (!comparison_.partnersInB.contains(inA->first) || comparison_.arePartners(inA->first, inB->first)) return true;
  }
  return false;
}

Sides::Sides(Context& context, const std::optional<std::string>& trace, const std::optional<std::string>& other)
    : a(context.session(trace)), b(other ? context.session(other) : a), monitor(context.beginLongWork()) {
  const std::string key = text("{} {}", b.id(), b.editRevision());
  const auto make = [&] {
    Comparison made{workOf(a), workOf(b)};
    align(made);
    if (made.related) findChanges(made);
    return made;
  };
  comparison = a.state<Recent<std::string, Comparison, 2>>().get(key, make);
  // An edit has replaced B's session meanwhile.
  if (&comparison->b->model != &b.model()) comparison = std::make_shared<Comparison>(make());
}

const Comparison& Sides::related() const {
  if (!comparison->related)
    fail(ErrorCode::InvalidParams, "{} and {} are unrelated, so their work cannot be paired", a.path(), b.path());
  return *comparison;
}

}  // namespace vkscope::plugins::compare
