#include "replay/spirv/run_memory.h"

#include <algorithm>
#include <utility>

namespace vkscope::spirv {
namespace {

using InputKind = SliceInput::Kind;

constexpr uint32_t kChannels = 4;

bool isOwn(const MemoryPlace& place) {
  return place.storage == SpvStorageClassFunction || place.storage == SpvStorageClassPrivate;
}

std::array<uint32_t, 3> wholeCoordinatesOf(const TexelRequest& texel) {
  std::array<uint32_t, 3> whole{};
  for (size_t i = 0; i < whole.size() && i < texel.coordinates.size() && !texel.sampled; ++i)
    whole[i] = static_cast<uint32_t>(static_cast<int64_t>(texel.coordinates[i]));
  return whole;
}

// In an output, which may be the position itself or a block that has it.
std::optional<uint64_t> offsetOfPosition(const Types& types, const ValueTypes& table, const MemoryPlace& place) {
  if (types.decoration(place.variable, SpvDecorationBuiltIn) == uint32_t{SpvBuiltInPosition}) return 0;
  const Instruction& block = types.definitionOf(types.typeOf(place.variable)[2]);
  for (uint32_t member = 0; block.op == SpvOpTypeStruct && member + 1 < block.operands.size(); ++member)
    if (types.decoration(block.result(), SpvDecorationBuiltIn, member) == uint32_t{SpvBuiltInPosition})
      return innerOf(table, place.whole, member).offset;
  return std::nullopt;
}

}  // namespace

const std::vector<Leaf>& RunMemory::leaves(Shape shape) {
  const auto [known, isNew] = leaves_.try_emplace(shape);
  if (isNew) known->second = leavesOf(table_, shape);
  return known->second;
}

std::optional<BoundAt> RunMemory::descriptorOf(const MemoryPlace& place) const {
  const std::optional<uint32_t> binding = types_.decoration(place.variable, SpvDecorationBinding);
  if (!binding) return std::nullopt;
  return BoundAt{types_.decoration(place.variable, SpvDecorationDescriptorSet).value_or(0), *binding, place.element};
}

std::vector<RunMemory::Key> RunMemory::keysOf(const MemoryPlace& place) {
  std::vector<Key> keys;
  if (place.texel) {
    const auto [x, y, z] = wholeCoordinatesOf(*place.texel);
    const uint64_t texel = (uint64_t{z} << 48) | (uint64_t{y & UINT16_MAX} << 32) | x;
    for (uint32_t i = 0; i < kChannels; ++i) keys.emplace_back(place.variable, place.element, (texel * kChannels) + i);
  } else {
    for (const Leaf& leaf : leaves(place.shape))
      keys.emplace_back(place.variable, place.element, place.offset + leaf.offset);
  }
  return keys;
}

RunMemory::Nodes RunMemory::read(const MemoryPlace& place, Sighting seen, bool isShared) {
  Nodes nodes;
  Nodes sources;
  for (const Key& key : keysOf(place)) {
    const auto cell = cells_.find(key);
    const bool isWritten = cell != cells_.end();
    const bool isKnown = isWritten && !isShared && cell->second.write > writesBeforeBarrier_;
    sources.push_back(isOwn(place) || isKnown ? 0 : graph_.source());
    nodes.push_back(graph_.join(sources.back(), isWritten ? cell->second.node : 0));
  }
  if (nodes.size() == kMostLeaves)
    std::ranges::fill(nodes, doubt("It is part of a value that is too large to follow, so inputs may be missing."));
  if (!isOwn(place)) reads_.push_back({place, std::move(seen), std::move(sources)});
  return nodes;
}

void RunMemory::write(const MemoryPlace& place, const Nodes& nodes, Sighting seen) {
  if (!isOwn(place)) writes_.push_back({place, std::move(seen)});
  if (place.storage == SpvStorageClassWorkgroup) shared_.insert(place.variable);
  const std::vector<Key> keys = keysOf(place);
  for (uint32_t i = 0; i < keys.size() && i < nodes.size(); ++i)
    cells_[keys[i]] = {nodes[i], isOwn(place) ? 0 : static_cast<uint32_t>(writes_.size()), i};
}

void RunMemory::taint(const MemoryPlace& place, Node node) {
  const ValueType& type = table_[place.shape.type];
  const auto add = [&](auto cell) { cell->second.node = graph_.join(cell->second.node, node); };
  const bool isEndless = place.choosesDescriptor || holdsDescriptors(place.storage) || !place.variable;
  if (!isEndless && type.size < kMostLeaves) {
    for (const Key& key : keysOf(place))
      if (const auto cell = cells_.find(key); cell != cells_.end()) add(cell);
    return;
  }
  for (auto cell = cells_.lower_bound({place.variable, 0, place.offset});
       cell != cells_.end() && std::get<0>(cell->first) == place.variable; ++cell)
    add(cell);
}

void RunMemory::forgetVariable(uint32_t variable) {
  cells_.erase(cells_.lower_bound({variable, 0, 0}), cells_.upper_bound({variable, UINT32_MAX, UINT64_MAX}));
}

void RunMemory::passBarrier() {
  writesBeforeBarrier_ = writes_.size();
  for (const uint32_t variable : std::exchange(shared_, {})) forgetVariable(variable);
}

RunMemory::Node RunMemory::doubt(const std::string& words) {
  const auto [known, isNew] = doubts_.try_emplace(words);
  if (isNew) known->second = graph_.source();
  return known->second;
}

bool RunMemory::isWanted(const SliceTarget& target, const Cell& cell) {
  const MemoryPlace& place = writes_[cell.write - 1].place;
  const WatchedPlace& wanted = target.place;
  const bool isBound = descriptorOf(place) == BoundAt{wanted.set, wanted.binding, wanted.element};
  const auto hasChannel = [&](uint64_t channel) { return channel < kChannels && (target.channels >> channel & 1U); };
  if (place.texel)
    return wanted.kind == WatchedPlace::Kind::Texel && isBound && wholeCoordinatesOf(*place.texel) == wanted.texel &&
           hasChannel(cell.leaf);
  const Leaf& leaf = leaves(place.shape)[cell.leaf];
  const uint64_t start = place.offset + leaf.offset;
  const bool overlaps = start < wanted.start + wanted.size && wanted.start < start + sizeOf(leaf.scalar);
  if (wanted.kind == WatchedPlace::Kind::Bytes) return isBound && overlaps;
  if (wanted.kind == WatchedPlace::Kind::Address) return !place.variable && overlaps;
  if (wanted.kind != WatchedPlace::Kind::None || place.storage != SpvStorageClassOutput) return false;

  if (!target.location) {
    if (types_.decoration(place.variable, SpvDecorationBuiltIn) == uint32_t{SpvBuiltInFragDepth}) return true;
    const std::optional<uint64_t> position = offsetOfPosition(types_, table_, place);
    return position && start >= *position && hasChannel((start - *position) / sizeof(float));
  }
  const auto slot = slotOf(place, start);
  return slot && slot->first == target.location && hasChannel(slot->second);
}

std::optional<std::pair<uint32_t, uint32_t>> RunMemory::slotOf(const MemoryPlace& place, uint64_t offset) {
  const std::optional<uint32_t> first = types_.decoration(place.variable, SpvDecorationLocation);
  const uint32_t component = types_.decoration(place.variable, SpvDecorationComponent).value_or(0);
  // Each scalar or vector takes a location. Wide numbers, and members that have locations of their own, are not told.
  uint32_t taken = 0;
  for (const Leaf& leaf : leaves(place.whole)) {
    if (!first || sizeOf(leaf.scalar) > sizeof(uint32_t)) break;
    taken += leaf.row == 0 ? 1 : 0;
    if (leaf.offset == offset) return std::pair(*first + taken - 1, component + leaf.row);
  }
  return std::nullopt;
}

InputKind RunMemory::kindOf(const MemoryPlace& place) const {
  if (place.texel) return InputKind::Texel;
  if (holdsDescriptors(place.storage)) return InputKind::Bytes;
  switch (place.storage) {
    case SpvStorageClassPhysicalStorageBuffer: return InputKind::Address;
    case SpvStorageClassPushConstant: return InputKind::PushConstant;
    case SpvStorageClassWorkgroup: return InputKind::Shared;
    case SpvStorageClassInput:
      return types_.decoration(place.variable, SpvDecorationBuiltIn) ? InputKind::BuiltIn : InputKind::StageInput;
    default: return InputKind::Other;
  }
}

// A texel is one input. Of other values, each stretch of one vector is.
void RunMemory::addInputs(const Access& read, std::span<const Influence> influences, std::vector<SliceInput>& inputs) {
  const auto influenceOf = [&](size_t i) { return read.sources[i] ? influences[read.sources[i]] : Influence::None; };
  const std::vector<Leaf>& all = leaves(read.place.shape);
  const auto begin = [&](size_t leaf) -> SliceInput& {
    return inputs.emplace_back(SliceInput{.kind = kindOf(read.place),
                                          .influence = Influence::None,
                                          .instruction = read.seen.instruction,
                                          .name = read.seen.name,
                                          .scalar = leaf < all.size() ? all[leaf].scalar : Scalar::Float32,
                                          .descriptor = descriptorOf(read.place)});
  };
  SliceInput* open = nullptr;
  for (size_t i = 0; i < read.sources.size(); ++i) {
    if (influenceOf(i) == Influence::None) continue;
    if (read.place.texel) {
      if (!open) open = &begin(0);
      std::tie(open->texel, open->numbers) = std::pair(*read.place.texel, read.seen.numbers);
      open->channels |= 1U << i;
    } else {
      const Leaf& leaf = all[i];
      if (!open || leaf.row == 0 || influenceOf(i - 1) == Influence::None ||
          open->start + open->size != read.place.offset + leaf.offset) {
        open = &begin(i);
        open->name += open->name.empty() && leaf.path.starts_with('.') ? leaf.path.substr(1) : leaf.path;
        open->name += leaf.rows > 1 ? "." : "";
        open->start = read.place.offset + leaf.offset;
      }
      open->size += sizeOf(leaf.scalar);
      if (const auto slot = open->kind == InputKind::StageInput ? slotOf(read.place, read.place.offset + leaf.offset)
                                                                : std::nullopt) {
        open->location = slot->first;
        open->channels |= 1U << (slot->second % kChannels);
        open->isFlat = types_.decoration(read.place.variable, SpvDecorationFlat).has_value();
      }
      if (i < read.seen.numbers.size()) open->numbers.push_back(read.seen.numbers[i]);
      if (leaf.rows > 1) open->name += leaf.row < kChannels ? "xyzw"[leaf.row] : '_';
      if (leaf.rows > 1 && open->size == leaf.rows * sizeOf(leaf.scalar))
        open->name.resize(open->name.size() - leaf.rows - 1);
    }
    open->influence = std::min(open->influence, influenceOf(i));
  }
}

Slice RunMemory::slice(const SliceTarget& target) {
  Slice found;
  Node last = 0;
  std::set<uint32_t> writes;
  for (const auto& [key, cell] : cells_) {
    if (!cell.write || !isWanted(target, cell)) continue;
    last = graph_.join(last, cell.node);
    writes.insert(cell.write - 1);
    if (const MemoryPlace& place = writes_[cell.write - 1].place; !place.texel)
      found.bytes.emplace_back(std::get<2>(key), sizeOf(leaves(place.shape)[cell.leaf].scalar));
  }
  for (const uint32_t index : writes) {
    const Access& write = writes_[index];
    const std::vector<Leaf>& all = leaves(write.place.shape);
    Slice::Write& one = found.writes.emplace_back(Slice::Write{write.seen.instruction, write.seen.name});
    if (!all.empty() && all.back().path.empty())
      std::tie(one.scalar, one.numbers) = std::pair(all[0].scalar, write.seen.numbers);
  }

  const std::vector<Influence> influences = graph_.influencesOn(last);
  for (const auto& [words, node] : doubts_)
    if (influences[node] != Influence::None) found.doubts.insert(words);
  std::vector<SliceInput> inputs;
  for (const Access& read : reads_) addInputs(read, influences, inputs);
  std::ranges::stable_sort(inputs, {}, &SliceInput::influence);
  // What is read again is listed once.
  std::map<std::tuple<std::string, std::optional<BoundAt>, uint64_t, uint32_t, size_t>, size_t> listed;
  for (SliceInput& each : inputs) {
    // The name of a texel lacks its level and its offset.
    const size_t site = each.kind == InputKind::Texel ? each.instruction : 0;
    const auto [known, isNew] =
        listed.try_emplace({each.name, each.descriptor, each.start, each.texel.sample, site}, found.inputs.size());
    if (isNew || found.inputs[known->second].texel != each.texel) {
      found.inputs.push_back(std::move(each));
    } else {
      found.inputs[known->second].channels |= each.channels;
    }
  }
  return found;
}

}  // namespace vkscope::spirv
