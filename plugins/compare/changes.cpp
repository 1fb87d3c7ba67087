// Finds the partners of resources, and then what differs between aligned rows, each difference once.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "plugins/compare/comparison.h"
#include "replay/base/units.h"

namespace vkscope::plugins::compare {
namespace {

using api::Id;
using Kind = protocol::ComparedKind;
using Status = protocol::ComparedStatus;

std::vector<std::string_view> splitList(std::string_view list) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; list.remove_prefix(std::min(list.size(), end + 2))) {
    end = list.find(", ");
    parts.push_back(list.substr(0, end));
  }
  return parts;
}

// Of a matrix or a longer list, the first number that differs.
std::string describeValues(const std::string& a, const std::string& b) {
  const std::vector<std::string_view> inA = splitList(a);
  const std::vector<std::string_view> inB = splitList(b);
  if (inA.size() <= 4 || inA.size() != inB.size() || a == b) return text("{} → {}", a, b);
  const size_t first = std::ranges::mismatch(inA, inB).in1 - inA.begin();
  size_t count = 0;
  for (size_t i = first; i < inA.size(); ++i) count += inA[i] != inB[i] ? 1 : 0;
  return text("{} → {} at [{}]{}", inA[first], inB[first], first,
              count > 1 ? text(", and {} more of its {} numbers", count - 1, inA.size()) : "");
}

// Calls `visit(a, b)` with the elements that have the same name, and with null for one that has no such partner.
template <class Element, class Name, class Visit>
void forEachNamed(const std::vector<Element>& a, const std::vector<Element>& b, Name nameOf, Visit visit) {
  size_t same = 0;
  for (; same < std::min(a.size(), b.size()) && nameOf(a[same]) == nameOf(b[same]); ++same) visit(&a[same], &b[same]);
  std::multimap<decltype(nameOf(a[0])), const Element*> rest;
  for (size_t i = same; i < b.size(); ++i) rest.emplace(nameOf(b[i]), &b[i]);
  for (size_t i = same; i < a.size(); ++i) {
    const auto found = rest.lower_bound(nameOf(a[i]));
    const bool isFound = found != rest.end() && found->first == nameOf(a[i]);
    visit(&a[i], isFound ? found->second : nullptr);
    if (isFound) rest.erase(found);
  }
  for (const auto& [name, each] : rest) visit(nullptr, each);
}

class ChangeFinder {
 public:
  explicit ChangeFinder(Comparison& comparison)
      : comparison_(comparison),
        a_(comparison.a->model),
        b_(comparison.b->model),
        addresses_(comparison),
        readerA_(a_),
        readerB_(b_) {}

  void find() {
    gatherBlocks();
    pairByNames();
    pairByUse();
    for (RowIndex row = 1; row < comparison_.rows.size(); ++row) {
      compareStructure(row);
      if (comparison_.rows[row].isPair()) compareReads(row);
    }
    for (const BlockPair& pair : blocks_)
      forEachFact(pair, [&](const Fact* a, const Fact* b) { compareFacts(a, b, pair); });
    gatherChanges();
    markRows();
  }

 private:
  struct BlockPair {
    const Block* a;
    const Block* b;
    bool sameShaders;
    std::vector<RowIndex> rows;
  };
  // The changes of one name, by their values.
  using Family = std::map<std::string, Change>;

  template <class Visit>
  static void forEachFact(const BlockPair& pair, Visit visit) {
    // The same code may have been given other names, or none.
    const auto keyOf = [&](const Fact& each) {
      return std::string_view(pair.sameShaders && !each.place.empty() ? each.place : each.name);
    };
    forEachNamed(pair.a->facts, pair.b->facts, keyOf, visit);
  }

  // Most commands share their blocks, so each two are compared once.
  void gatherBlocks() {
    static const Block kNone;
    std::map<std::tuple<const Block*, const Block*, bool>, size_t> places;
    for (RowIndex index = 1; index < comparison_.rows.size(); ++index) {
      const Row& row = comparison_.rows[index];
      if (!row.isPair()) continue;
      const bool sameShaders = row.a->facts.shaders == row.b->facts.shaders;
      forEachNamed(
          row.a->facts.blocks, row.b->facts.blocks, [](const Block* each) { return std::string_view(each->slot); },
          [&](const Block* const* a, const Block* const* b) {
            const BlockPair pair{a ? *a : &kNone, b ? *b : &kNone, sameShaders};
            const auto [place, isNew] = places.try_emplace({pair.a, pair.b, sameShaders}, blocks_.size());
            if (isNew) blocks_.push_back(pair);
            blocks_[place->second].rows.push_back(index);
          });
    }
  }

  void makePartners(Id a, Id b) {
    if (comparison_.partnersInB.contains(a) || comparison_.partnersInA.contains(b)) return;
    comparison_.partnersInB[a] = b;
    comparison_.partnersInA[b] = a;
  }

  // By a key, the resources of each side that the work uses and that have no partner yet.
  template <class Key>
  auto groupBy(Key keyOf) const {
    std::map<std::string, std::array<std::vector<Id>, 2>> groups;
    for (const model::Resource& each : a_.resources())
      if (each.used && !comparison_.partnersInB.contains(each.id)) groups[keyOf(a_, each)][0].push_back(each.id);
    for (const model::Resource& each : b_.resources())
      if (each.used && !comparison_.partnersInA.contains(each.id)) groups[keyOf(b_, each)][1].push_back(each.id);
    return groups;
  }

  void pairByNames() {
    for (const auto& [name, sides] :
         groupBy([](const model::Model& model, const model::Resource& each) { return model.debugName(each.id); }))
      if (!name.empty() && sides[0].size() == 1 && sides[1].size() == 1) makePartners(sides[0][0], sides[1][0]);
  }

  // Those that most often stand in the same place are partners. The rest go by their order of creation.
  void pairByUse() {
    std::map<std::pair<Id, Id>, size_t> votes;
    for (const BlockPair& pair : blocks_)
      forEachFact(pair, [&](const Fact* a, const Fact* b) {
        if (a && b && a->resource && b->resource) votes[{a->resource, b->resource}] += pair.rows.size();
      });
    std::vector<std::pair<std::pair<Id, Id>, size_t>> ranked(votes.begin(), votes.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
    for (const auto& [ids, count] : ranked)
      if (!a_.image(ids.first) == !b_.image(ids.second)) makePartners(ids.first, ids.second);
    for (const auto& [key, sides] : groupBy([](const model::Model& model, const model::Resource& each) {
           return withoutNumbers(model.debugName(each.id)) + describeShape(each);
         }))
      for (size_t i = 0; i < std::min(sides[0].size(), sides[1].size()); ++i) makePartners(sides[0][i], sides[1][i]);
  }

  void add(Weight weight, const std::string& family, const std::string& values, const protocol::ComparedChange& what,
           std::span<const RowIndex> rows) {
    Family& all = (weight == Weight::Cause ? causes_ : effects_)[text("{} {}", int(what.kind), family)];
    Change& change = all.try_emplace(values, Change{what}).first->second;
    change.rows.insert(change.rows.end(), rows.begin(), rows.end());
  }

  void compareStructure(RowIndex index) {
    const Row& row = comparison_.rows[index];
    const model::Node& node = comparison_.nodeOf(index);
    protocol::ComparedChange what{.kind = Kind::Structure, .status = Status::Changed};
    if (row.isPair()) {
      if (node.kind != model::NodeKind::Pass || withoutNumbers(row.a->name) == withoutNumbers(row.b->name)) return;
      what.a = what.name = a_.tree().label(row.a->node);
      what.b = b_.tree().label(row.b->node);
      what.text = text("pass \"{}\" is now \"{}\"", *what.a, *what.b);
      return add(Weight::Cause, withoutNumbers(what.text), "", what, {&index, 1});
    }
    if (!comparison_.rows[row.parent].isPair()) return;
    const Item& item = row.a ? *row.a : *row.b;
    what.status = row.status();
    what.name = (row.a ? a_ : b_).tree().label(item.node);
    const char* verb = row.a ? "removed" : "added";
    if (node.isLeaf()) {
      what.text = text("{} {}", verb, what.name);
      const std::string& around = comparison_.rows[row.parent].a->name;
      return add(Weight::Cause, text("{} {} {}", verb, api::nameOf(node.call), around), what.name, what, {&index, 1});
    }
    const bool isFrame = node.kind == model::NodeKind::Frame;
    what.text =
        text("{} {}, with {}", verb, item.name.empty() ? what.name : text("pass \"{}\"", item.name),
             isFrame ? counted(item.children.size(), "pass", "passes") : counted(item.children.size(), "command"));
    // The numbers of passes with no label run through the trace, so those go by what they do.
    add(Weight::Cause, text("{} {}", verb, withoutNumbers(what.name)),
        item.name.empty() && !isFrame ? std::to_string(item.keys[2]) : item.name, what, {&index, 1});
  }

  bool isSameResource(Id a, Id b) const {
    if (!a || !b) return a == b;
    return comparison_.arePartners(a, b) &&
           (a_.findResource(a)->swapchain || withoutNumbers(a_.debugName(a)) == withoutNumbers(b_.debugName(b)));
  }

  void compareFacts(const Fact* a, const Fact* b, const BlockPair& pair) {
    const Fact& either = a ? *a : *b;
    const Weight weight = a && b ? std::max(a->weight, b->weight) : either.weight;
    if (weight == Weight::None || (a && b && a->value == b->value && isSameResource(a->resource, b->resource))) return;
    // Any other fact that one side lacks follows from a shader, a count or a switch, which is told itself.
    const bool standsAlone = either.isOptional || either.kind == Kind::Shader ||
                             (either.kind == Kind::Binding && pair.sameShaders && weight == Weight::Cause);
    if (!(a && b) && !standsAlone) return;
    const auto spell = [](const model::Model& model, const Fact* fact) -> std::string {
      if (!fact) return "nothing";
      return fact->resource ? quotedName(model, fact->resource) + fact->value : fact->value;
    };
    protocol::ComparedChange what{.kind = either.kind, .status = Status::Changed, .name = either.name};
    if (!a || !b) what.status = a ? Status::Removed : Status::Added;
    const std::string inA = spell(a_, a);
    const std::string inB = spell(b_, b);
    if (either.kind == Kind::Shader) {
      if (a) what.shaderA = a->shader;
      if (b) what.shaderB = b->shader;
      what.text = text("{} {}", what.name, a && b ? "has other code" : a ? "is removed" : "is added");
      return add(weight, what.name + inA + inB, "", what, pair.rows);
    }
    what.a = inA;
    what.b = inB;
    what.text = text("{}: {}", what.name, describeValues(inA, inB));
    // Each shader has its own name for a block, but they tend to agree on the members.
    const size_t dot = either.kind == Kind::Constant ? what.name.find('.') + 1 : 0;
    add(weight, withoutNumbers(what.name.substr(dot)), text("{} {} {}", what.name.substr(dot), inA, inB), what,
        pair.rows);
  }

  void compareReads(RowIndex index) {
    const Row& row = comparison_.rows[index];
    std::multimap<Id, const Read*> inB;
    for (const Read& read : row.b->reads) inB.emplace(read.access->resource, &read);
    for (const Read& a : row.a->reads) {
      const auto partner = comparison_.partnersInB.find(a.access->resource);
      if (partner == comparison_.partnersInB.end()) continue;
      auto [b, end] = inB.equal_range(partner->second);
      while (b != end && b->second->access->how != a.access->how) ++b;
      if (b == end) continue;
      if (const auto& what = compareData(a, *b->second))
        add(std::max(a.weight, b->second->weight), what->name, "", *what, {&index, 1});
      inB.erase(b);
    }
  }

  const std::optional<protocol::ComparedChange>& compareData(const Read& a, const Read& b) {
    uint64_t key = mix(a.access->resource, a.access->bytes.offset);
    for (const Read* read : {&a, &b})
      for (const Piece& each : read->pieces)
        key = mix(mix(key, each.content.low + uint64_t(each.bytes)),
                  mix(mix(each.start, each.range.offset), each.range.size));
    const auto [place, isNew] = data_.try_emplace(key);
    if (!isNew) return place->second;

    const bool isImage = a_.image(a.access->resource) != nullptr;
    protocol::ComparedChange what{
        .kind = Kind::Contents, .status = Status::Changed, .name = a_.nameOf(a.access->resource)};
    uint64_t count = 0;
    uint64_t first = 0;
    bool hasMoved = false;
    for (size_t i = 0, j = 0; i < a.pieces.size() && j < b.pieces.size();) {
      Piece x = a.pieces[i];
      Piece y = b.pieces[j];
      ++(state::endOf(x.range) < state::endOf(y.range) ? i : j);
      const state::Range both = state::intersection(x.range, y.range);
      for (Piece* each : {&x, &y}) {
        each->start += both.offset - each->range.offset;
        each->range = both;
      }
      if (!both.size || (!x.bytes && !y.bytes && x.content == y.content && x.start == y.start)) continue;
      if (isImage) {
        ++count;
        continue;
      }
      const ByteSpan bytesA = readerA_.read(x);
      const ByteSpan bytesB = readerB_.read(y);
      if (std::ranges::equal(bytesA, bytesB)) continue;
      if (!std::exchange(hasMoved, true)) addresses_.moveTo(a.access->position.node, b.access->position.node);
      for (size_t offset = 0; offset < both.size; offset += 4) {
        const auto wordA = uint32_t(numberAt(bytesA, offset, 4));
        const auto wordB = uint32_t(numberAt(bytesB, offset, 4));
        if (wordA == wordB || addresses_.explains(bytesA, bytesB, offset) || count++) continue;
        first = a.access->bytes.offset + both.offset + offset;
        what.a = spellWord(wordA);
        what.b = spellWord(wordB);
      }
    }
    if (!count) return place->second;
    const std::string name = quotedName(a_, a.access->resource);
    what.text =
        isImage ? text("{} is given other texels", name)
                : text("{} is given other data: {} → {} at byte {}{}", name, what.a.value_or(""), what.b.value_or(""),
                       first, count > 1 ? text(", and {} more words", grouped(count - 1)) : "");
    return place->second = what;
  }

  void gatherChanges() {
    std::set<std::string> leftOut = comparison_.a->notes;
    leftOut.insert(comparison_.b->notes.begin(), comparison_.b->notes.end());
    comparison_.notes.assign(leftOut.begin(), leftOut.end());
    if (!causes_.empty() && !effects_.empty())
      comparison_.notes.emplace_back(
          "Differences in barriers and queries, and in data that is only copied or is left from earlier work, are not "
          "listed: they may follow from these changes.");
    std::vector<Change>& changes = comparison_.changes;
    for (auto& [name, family] : causes_.empty() ? effects_ : causes_) {
      const size_t number = changes.size();
      for (auto& [values, change] : family) changes.emplace_back(std::move(change)).family = number;
    }
    for (Change& change : changes) {
      std::ranges::sort(change.rows);
      change.rows.erase(std::ranges::unique(change.rows).begin(), change.rows.end());
    }
  }

  void markRows() {
    std::vector<Row>& rows = comparison_.rows;
    for (const Change& change : comparison_.changes)
      for (const RowIndex row : change.rows) rows[row].changed = rows[row].isPair();
    for (size_t row = rows.size(); row-- > 1;)
      rows[rows[row].parent].changesInside |= rows[row].changesInside || rows[row].status() != Status::Same;
  }

  Comparison& comparison_;
  const model::Model& a_;
  const model::Model& b_;
  AddressMatcher addresses_;
  PieceReader readerA_;
  PieceReader readerB_;
  std::vector<BlockPair> blocks_;
  std::unordered_map<uint64_t, std::optional<protocol::ComparedChange>> data_;
  std::map<std::string, Family> causes_;
  std::map<std::string, Family> effects_;
};

}  // namespace

void findChanges(Comparison& comparison) { ChangeFinder(comparison).find(); }

}  // namespace vkscope::plugins::compare
