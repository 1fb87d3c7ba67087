// Walks the instructions that a run's log says it ran. Nothing is computed: each number is only linked to its operands.
#include "replay/spirv/slice.h"

#include <algorithm>
#include <utility>

#include "replay/base/text.h"
#include "replay/spirv/branches.h"
#include "replay/spirv/flow_operands.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/pointers.h"
#include "replay/spirv/run_memory.h"
#include "replay/spirv/step_reader.h"
#include "replay/spirv/value_names.h"

namespace vkscope::spirv {
namespace {

using Node = Dependences::Node;
using Nodes = std::vector<Node>;

constexpr size_t kMostNodes = size_t{1} << 24;
// These read an input through their first.
constexpr uint32_t kInterpolateAtCentroid = 76, kInterpolateAtOffset = 78;

struct Value {
  Nodes parts;  // One for each leaf. Of a pointer or an image, one for what chose it. A constant has none.
  std::optional<MemoryPlace> place;
  std::optional<BoundAt> sampler;

  Node operator[](size_t index) const { return index < parts.size() ? parts[index] : parts.size() == 1 ? parts[0] : 0; }
};

class Slicer {
 public:
  Slicer(const Module& module, const StepSites& sites, const Specialisation& specialisation,
         std::span<const uint32_t> words)
      : code_(module.functions),
        sites_(sites),
        flow_(sites.flow),
        words_(words),
        types_(module),
        reader_(module, types_, specialisation, table_),
        names_(module, types_, reader_) {
    for (const Instruction& each : module.declarations)
      if (each.op == SpvOpVariable) values_[each.result()].place = placeOfVariable(each);
    uint32_t function = 0;
    for (const Instruction& each : code_) {
      if (each.op == SpvOpFunction) function = each.result();
      if (each.op == SpvOpFunctionParameter) parameters_[function].push_back(each.result());
    }
  }

  Slice run(const SliceTarget& target) {
    frames_.emplace_back();
    bool goesOn = enter(nextBlock());
    while (goesOn && !frames_.empty() && graph_.size() < kMostNodes) {
      Frame& frame = frames_.back();
      if (frame.at >= flow_.blocks[frame.block].end) {
        goesOn = enter(nextBlock());
      } else {
        at_ = frame.at++;
        goesOn = take(at_) && follow(code_[at_]);
      }
    }
    Slice found = memory_.slice(target);
    if (!frames_.empty()) found.doubts.insert("The run is too long to follow to its end. This is of its first part.");
    return found;
  }

 private:
  struct Frame {
    size_t block = 0;
    size_t at = 0;
    uint32_t label = 0;
    uint32_t result = 0;  // Of the call that it waits for.
    Node called = 0;      // What decided that the function runs.
    // The branches that decide that this block runs, each with the block at which it no longer does.
    std::vector<std::pair<std::optional<size_t>, Node>> branches;
  };

  // The log.

  std::optional<size_t> nextBlock() const {
    if (words_.empty() || words_[0] >= sites_.sites.size()) return std::nullopt;
    const StepSite& site = sites_.sites[words_[0]];
    return site.kind == StepSite::Kind::Line ? std::optional(site.subject) : std::nullopt;
  }

  // What was logged just before the instruction. False where the log ends.
  bool take(size_t instruction) {
    if (std::exchange(taken_, instruction) == instruction) return true;
    for (const StepSite& site : std::ranges::equal_range(sites_.sites, instruction, {}, &StepSite::before)) {
      if (words_.size() <= site.value.words || words_[0] != &site - sites_.sites.data()) return false;
      if (site.value.id) logged_[site.value.id] = words_.subspan(1, site.value.words);
      words_ = words_.subspan(1 + site.value.words);
    }
    return true;
  }

  Shape shapeOf(uint32_t id) { return {reader_.read(types_.definitionOf(id).resultType())}; }
  size_t countOf(uint32_t id) { return memory_.leaves(shapeOf(id)).size(); }

  std::vector<Number> numbersOf(uint32_t id) {
    std::vector<Number> numbers;
    if (const auto known = logged_.find(id); known != logged_.end()) {
      std::span<const uint32_t> words = known->second;
      for (const Leaf& leaf : memory_.leaves(shapeOf(id))) numbers.push_back(takeNumber(leaf.scalar, words));
    }
    return numbers;
  }

  std::vector<double> realsOf(uint32_t id) {
    std::vector<double> reals;
    for (const Number& each : numbersOf(id)) reals.push_back(toDouble(each));
    return reals;
  }

  uint64_t wholeOf(uint32_t id) {
    const auto known = logged_.find(id);
    if (known == logged_.end()) return reader_.bitsOf(id).value_or(0);
    return known->second[0] | (known->second.size() > 1 ? uint64_t{known->second[1]} << 32 : 0);
  }

  std::string spellIndex(uint32_t id) {
    std::string all;
    for (const Number& each : numbersOf(id))
      all += (all.empty() ? "" : ", ") + spell(table_[shapeOf(id).type].scalar, each);
    return text("[{}]", all);
  }

  RunMemory::Sighting sightingOf(const MemoryPlace& place, uint32_t pointer, uint32_t value, uint32_t coordinates = 0) {
    RunMemory::Sighting seen{at_};
    if (place.storage == SpvStorageClassFunction || place.storage == SpvStorageClassPrivate) return seen;
    const Instruction& made = types_.definitionOf(pointer);
    if (made.op == SpvOpImageTexelPointer) std::tie(pointer, coordinates) = std::pair(made[2], made[3]);
    for (const ValueNames::Part& part : names_.ofPlace(pointer).parts)
      seen.name += part.text + (part.index ? spellIndex(part.index) : "");
    if (coordinates && place.texel && place.texel->dim != SpvDimSubpassData) seen.name += spellIndex(coordinates);
    seen.numbers = numbersOf(value);
    return seen;
  }

  // Control.

  Node control() const {
    const Frame& frame = frames_.back();
    return frame.branches.empty() ? frame.called : frame.branches.back().second;
  }

  Value controlled(Value value, size_t count) {
    Nodes parts(std::max<size_t>(count, 1));
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = graph_.join(value[i], control());
    value.parts = std::move(parts);
    return value;
  }

  bool enter(std::optional<size_t> number) {
    if (!number) return false;
    Frame& frame = frames_.back();
    const ControlFlow::Block& block = flow_.blocks[*number];
    // Phis take their values all at once, and under the branches that are about to end.
    std::vector<std::pair<uint32_t, Value>> chosen;
    for (size_t i = block.first; i < block.body; ++i) {
      const Instruction& each = code_[i];
      for (size_t way = 2; each.op == SpvOpPhi && way < each.operands.size(); way += 2)
        if (each[way + 1] == frame.label)
          chosen.emplace_back(each[1], controlled(values_[each[way]], countOf(each[1])));
      if (each.op != SpvOpVariable) continue;
      memory_.forgetVariable(each[1]);
      values_[each[1]].place = placeOfVariable(each);
      if (each[3]) store(each[1], values_[each[3]], 0);
    }
    for (auto& [id, value] : chosen) values_[id] = std::move(value);
    while (!frame.branches.empty() && frame.branches.back().first == number) frame.branches.pop_back();
    if (code_[block.first].op == SpvOpLabel) frame.label = code_[block.first][0];
    std::tie(frame.block, frame.at) = std::pair(*number, block.body);
    taken_.reset();
    return true;
  }

  bool branch(uint32_t condition) {
    Frame& frame = frames_.back();
    const std::optional<size_t> taken = nextBlock();
    if (!taken) return false;
    const Node choice = all(condition);
    if (const Node skipped = graph_.through(Influence::Skipped, choice))
      for (const MemoryPlace& place : storesPassedOver(frame.block, *taken)) memory_.taint(place, skipped);
    const Node decided = graph_.join(graph_.through(Influence::Branch, choice), control());
    const std::optional<size_t> meeting = branches_.meetingOf(frame.block);
    if (!frame.branches.empty() && frame.branches.back().first == meeting) frame.branches.pop_back();
    frame.branches.emplace_back(meeting, decided);
    return true;
  }

  // All that a pointer could lead to. A parameter's is known only while its function runs.
  std::optional<MemoryPlace> reachOf(uint32_t pointer, bool& isExact, uint32_t depth = 0) {
    const Instruction& made = types_.definitionOf(pointer);
    if (types_.typeOf(pointer)[1] == SpvStorageClassPhysicalStorageBuffer) return MemoryPlace{};
    if (made.op == SpvOpVariable || made.op == SpvOpFunctionParameter) return values_[pointer].place;
    if (depth > kDeepest || (!isAccessChain(made.op) && made.op != SpvOpLoad)) return std::nullopt;
    std::optional<MemoryPlace> place = reachOf(made[2], isExact, depth + 1);
    for (size_t i = 3; place && isAccessChain(made.op) && i < made.operands.size(); ++i) {
      const std::optional<uint64_t> index = reader_.bitsOf(made[i]);
      isExact &= index.has_value();
      if (isExact) stepInto(*place, index.value_or(0));
    }
    return place;
  }

  void addStores(size_t block, std::set<uint32_t>& pointers, std::set<size_t>& callees) const {
    for (size_t i = flow_.blocks[block].first; i < flow_.blocks[block].end; ++i) {
      const Instruction& each = code_[i];
      if (each.op == SpvOpStore || each.op == SpvOpCopyMemory || each.op == SpvOpImageWrite) pointers.insert(each[0]);
      for (size_t k = 3; each.op == SpvOpFunctionCall && k < each.operands.size(); ++k)
        if (types_.typeOf(each[k]).op == SpvOpTypePointer) pointers.insert(each[k]);
    }
    for (const size_t callee : flow_.blocks[block].callees) callees.insert(callee);
  }

  std::vector<MemoryPlace> storesPassedOver(size_t block, size_t taken) {
    const auto [known, isNew] = passedOver_.try_emplace({block, taken});
    if (isNew) {
      std::set<size_t> callees;
      for (const size_t each : branches_.passedOver(block, taken)) addStores(each, known->second, callees);
      std::set<uint32_t> further;
      for (const size_t callee : std::set(callees))
        for (const size_t function : flow_.reachedFrom(callee))
          for (size_t i = flow_.functions[function].firstBlock; i < flow_.functions[function].endBlock; ++i)
            addStores(i, further, callees);
      for (const uint32_t pointer : further)
        if (types_.typeOf(pointer)[1] != SpvStorageClassFunction) known->second.insert(pointer);
    }
    std::vector<MemoryPlace> places;
    for (const uint32_t pointer : known->second) {
      bool isExact = true;
      if (std::optional<MemoryPlace> place = reachOf(pointer, isExact)) places.push_back(std::move(*place));
    }
    return places;
  }

  bool call(const Instruction& each) {
    const Words& parameters = parameters_[each[2]];
    for (size_t i = 0; i < parameters.size(); ++i) values_[parameters[i]] = values_[each[3 + i]];
    frames_.back().result = each[1];
    frames_.push_back({.called = control()});
    return frames_.size() < kDeepest && enter(nextBlock());
  }

  void leave(const Instruction& each) {
    const Value result = each.op == SpvOpReturnValue ? controlled(values_[each[0]], countOf(each[0])) : Value{};
    frames_.pop_back();
    taken_.reset();
    if (!frames_.empty()) values_[frames_.back().result] = result;
  }

  // Memory.

  MemoryPlace placeOfVariable(const Instruction& variable) {
    const Shape shape{reader_.read(types_.definitionOf(variable[0])[2])};
    return {.variable = variable[1],
            .storage = variable[2],
            .shape = shape,
            .whole = shape,
            .choosesDescriptor = holdsDescriptors(variable[2]) && table_[shape.type].kind == ValueType::Kind::Array};
  }

  void stepInto(MemoryPlace& place, uint64_t index) const {
    const InnerShape inner = innerOf(table_, place.shape, index);
    place.shape = inner.shape;
    if (std::exchange(place.choosesDescriptor, false)) {
      place.element = static_cast<uint32_t>(index);
    } else {
      place.offset += inner.offset + (index * inner.stride);
    }
  }

  // Behind an address, the offset is known only where the pointer is followed.
  std::optional<MemoryPlace> placeOf(uint32_t pointer) {
    std::optional<MemoryPlace> place = values_[pointer].place;
    const Instruction& type = types_.typeOf(pointer);
    if (type.op != SpvOpTypePointer || type[1] != SpvStorageClassPhysicalStorageBuffer) return place;
    if (!place) place = MemoryPlace{.storage = type[1], .shape = {reader_.read(type[2])}};
    place->offset = wholeOf(pointer);
    return place;
  }

  Value chain(const Instruction& each) {
    const bool steps = each.op == SpvOpPtrAccessChain || each.op == SpvOpInBoundsPtrAccessChain;
    Value pointer{{operandsOf(each, 2)}, placeOf(each[2])};
    if (steps && pointer.place && pointer.place->variable) pointer.place.reset();
    for (size_t i = steps ? 4 : 3; pointer.place && i < each.operands.size(); ++i)
      stepInto(*pointer.place, wholeOf(each[i]));
    return pointer;
  }

  Node lost() {
    return memory_.doubt("It passes through an operation that cannot be followed, so inputs may be missing.");
  }

  Value load(uint32_t pointer, uint32_t result, bool isShared = false) {
    const std::optional<MemoryPlace> place = placeOf(pointer);
    const Node choice = graph_.through(Influence::Address, all(pointer));
    if (!place) return {{graph_.join(choice, lost())}};
    if (place->storage == SpvStorageClassUniformConstant && !place->texel) return {{choice}, place};
    Value value{memory_.read(*place, sightingOf(*place, pointer, result), isShared)};
    if (place->texel) value.parts.resize(1);
    if (value.parts.empty()) value.parts = {lost()};
    for (Node& part : value.parts) part = graph_.join(part, choice);
    return value;
  }

  void write(const MemoryPlace& place, const Value& value, Node choice, RunMemory::Sighting seen) {
    Value stored = controlled(value, place.texel ? 4 : memory_.leaves(place.shape).size());
    choice = graph_.through(Influence::Address, choice);
    for (Node& part : stored.parts) part = graph_.join(part, choice);
    memory_.write(place, stored.parts, std::move(seen));
  }

  void store(uint32_t pointer, const Value& value, uint32_t logged) {
    if (const std::optional<MemoryPlace> place = placeOf(pointer))
      write(*place, value, all(pointer), sightingOf(*place, pointer, logged));
  }

  Value atomic(const Instruction& each) {
    const Value old = load(each[2], each[1], true);
    const Node operands = operandsOf(each, 3);
    if (each.op != SpvOpAtomicLoad)
      store(each[2], {{each.op == SpvOpAtomicExchange ? operands : graph_.join(old[0], operands)}}, 0);
    return old;
  }

  std::optional<MemoryPlace> texelOf(uint32_t image, uint32_t coordinates, Shape shape) {
    std::optional<MemoryPlace> place = values_[image].place;
    if (!place) return place;
    const Instruction* type = &types_.typeOf(image);
    if (type->op == SpvOpTypePointer) type = &types_.definitionOf((*type)[2]);
    if (type->op == SpvOpTypeSampledImage) type = &types_.definitionOf((*type)[1]);
    place->shape = shape;
    place->texel = {.dim = SpvDim((*type)[2]), .arrayed = (*type)[4] != 0, .coordinates = realsOf(coordinates)};
    return place;
  }

  void readImageOperands(const Instruction& each, TexelRequest& texel) {
    size_t next = imageMaskOf(each.op);
    const uint32_t mask = each[next++];
    const auto operand = [&](uint32_t bit, size_t count = 1) {
      return mask & bit ? realsOf(each[std::exchange(next, next + count)]) : std::vector<double>{};
    };
    operand(SpvImageOperandsBiasMask);
    for (const double lod : operand(SpvImageOperandsLodMask)) texel.lod = lod;
    operand(SpvImageOperandsGradMask, 2);
    texel.offset = operand(SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask);
    operand(SpvImageOperandsConstOffsetsMask);
    for (const double sample : operand(SpvImageOperandsSampleMask)) texel.sample = uint32_t(int64_t(sample));
  }

  Value readTexel(const Instruction& each) {
    const size_t mask = imageMaskOf(each.op);
    Node choice = graph_.join(all(each[2]), graph_.join(all(each[3]), operandsOf(each, mask + 1)));
    choice = graph_.through(Influence::Address, choice);
    std::optional<MemoryPlace> place = texelOf(each[2], each[3], shapeOf(each[1]));
    if (!place || !place->texel) return {{graph_.join(choice, lost())}};
    TexelRequest& texel = *place->texel;
    texel.sampled = each.op != SpvOpImageFetch && each.op != SpvOpImageRead;
    texel.gathers = each.op == SpvOpImageGather || each.op == SpvOpImageDrefGather;
    texel.compares = mask == 5 && each.op != SpvOpImageGather;
    texel.sampler = values_[each[2]].sampler ? values_[each[2]].sampler : memory_.descriptorOf(*place);
    readImageOperands(each, texel);
    if (each.op >= SpvOpImageSampleProjImplicitLod && each.op <= SpvOpImageSampleProjDrefExplicitLod) {
      const size_t axes = texel.dim == SpvDim1D ? 1 : texel.dim == SpvDim3D ? 3 : 2;
      texel.coordinates.resize(axes + 1);
      for (size_t i = 0; i < axes; ++i) texel.coordinates[i] /= texel.coordinates[axes];
    }
    const Nodes channels = memory_.read(*place, sightingOf(*place, each[2], each[1], each[3]));
    if (texel.compares) choice = graph_.join(choice, all(each[4]));
    const size_t gathered = each.op == SpvOpImageGather ? wholeOf(each[4]) % channels.size() : 0;
    Value value{Nodes(std::min(countOf(each[1]), channels.size()))};
    for (size_t i = 0; i < value.parts.size(); ++i)
      value.parts[i] = graph_.join(channels[texel.gathers ? gathered : i], choice);
    return value;
  }

  // Values.

  Node all(uint32_t id) {
    Node joined = 0;
    if (const auto known = values_.find(id); known != values_.end())
      for (const Node part : known->second.parts) joined = graph_.join(joined, part);
    return joined;
  }

  Node operandsOf(const Instruction& each, size_t first) {
    Node joined = 0;
    for (size_t i = first; i < each.operands.size(); ++i) joined = graph_.join(joined, all(each[i]));
    return joined;
  }

  Nodes partsOf(uint32_t id) {
    Nodes parts(countOf(id));
    const Value& value = values_[id];
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = value[i];
    return parts;
  }

  // The first leaf of the part of a composite that the instruction's literals name.
  size_t firstLeafOf(uint32_t composite, const Instruction& each, size_t first) {
    Shape shape = shapeOf(composite);
    size_t leaf = 0;
    for (size_t i = first; i < each.operands.size(); ++i) {
      const std::vector<ValueType::Member>& members = table_[shape.type].members;
      for (size_t k = 0; k < members.size() && k < each[i]; ++k) leaf += memory_.leaves({members[k].type}).size();
      shape = innerOf(table_, shape, each[i]).shape;
      if (members.empty()) leaf += each[i] * memory_.leaves(shape).size();
    }
    return leaf;
  }

  // Gives each leaf of the result by its place.
  template <class Part>
  Value made(const Instruction& each, const Part& part) {
    Value value{Nodes(std::max<size_t>(countOf(each[1]), 1))};
    for (size_t i = 0; i < value.parts.size(); ++i) value.parts[i] = part(i);
    return value;
  }

  Value select(const Instruction& each) {
    const std::vector<double> conditions = realsOf(each[2]);
    const auto chosen = [&](size_t i) -> const Value& {
      return values_[each[!conditions.empty() && conditions[std::min(i, conditions.size() - 1)] != 0 ? 3 : 4]];
    };
    Value value = made(each, [&](size_t i) {
      return graph_.join(chosen(i)[i], graph_.through(Influence::Branch, values_[each[2]][i]));
    });
    std::tie(value.place, value.sampler) = std::pair(chosen(0).place, chosen(0).sampler);
    return value;
  }

  Value rearrange(const Instruction& each) {
    const Value& first = values_[each[2]];
    const Value& second = values_[each[3]];
    const size_t count = countOf(each[2]);
    switch (each.op) {
      case SpvOpCompositeExtract:
        return made(each, [&, leaf = firstLeafOf(each[2], each, 3)](size_t i) { return first[leaf + i]; });
      case SpvOpCompositeInsert:
        return made(each, [&, leaf = firstLeafOf(each[3], each, 4)](size_t i) {
          return i >= leaf && i - leaf < count ? first[i - leaf] : second[i];
        });
      case SpvOpVectorShuffle:
        return made(each,
                    [&](size_t i) { return each[4 + i] < count ? first[each[4 + i]] : second[each[4 + i] - count]; });
      case SpvOpVectorExtractDynamic:
        return {{graph_.join(first[wholeOf(each[3])], graph_.through(Influence::Address, all(each[3])))}};
      case SpvOpVectorInsertDynamic:
        return made(each, [&, choice = graph_.through(Influence::Address, all(each[4]))](size_t i) {
          return graph_.join(i == wholeOf(each[4]) ? second[0] : first[i], choice);
        });
      case SpvOpTranspose:
        return made(each, [&, rows = table_[shapeOf(each[1]).type].rows](size_t i) {
          return first[((i % rows) * (count / rows)) + (i / rows)];
        });
      default: break;
    }
    Value value;
    for (size_t i = 2; i < each.operands.size(); ++i)
      for (const Node part : partsOf(each[i])) value.parts.push_back(part);
    if (countOf(each[1]) == 0) value.parts = {operandsOf(each, 2)};
    return value;
  }

  // Of matrices and vectors: each number is a row of the left by a column of the right.
  Value product(const Instruction& each) {
    const size_t rows = each.op == SpvOpVectorTimesMatrix ? 1 : table_[shapeOf(each[2]).type].rows;
    const size_t inner = countOf(each[2]) / rows;
    return made(each, [&](size_t i) {
      Node sum = 0;
      for (size_t k = 0; k < inner; ++k)
        sum = graph_.join(
            sum, graph_.join(values_[each[2]][(k * rows) + (i % rows)], values_[each[3]][((i / rows) * inner) + k]));
      return sum;
    });
  }

  Value compute(const Instruction& each) {
    const bool isExtended = each.op == SpvOpExtInst;
    // An operation on a subgroup has a scope, and may have a literal.
    const bool reduces = each.op == SpvOpGroupNonUniformBallotBitCount ||
                         (each.op >= SpvOpGroupNonUniformIAdd && each.op <= SpvOpGroupNonUniformLogicalXor);
    const size_t first = isExtended || reduces ? 4 : 2;
    Node extra = 0;
    if (crossesInvocations(each.op))
      extra = memory_.doubt("It also depends on other invocations, through a derivative or a subgroup operation.");
    // The newer operations read what no pointer shows: rays, matrices in memory and clocks. So do sparse samples.
    else if (each.op >= SpvOpImageSparseSampleImplicitLod && each.op != SpvOpCopyLogical &&
             (each.op < SpvOpSDot || each.op > SpvOpSUDotAccSat))
      extra = lost();
    const size_t count = countOf(each[1]);
    bool apart = isComponentwise(each) && (!isExtended || stringAt(types_.definitionOf(each[2]), 1) == "GLSL.std.450");
    for (size_t k = first; apart && k < each.operands.size(); ++k)
      apart = countOf(each[k]) == count || countOf(each[k]) <= 1;
    if (!apart) return {{graph_.join(operandsOf(each, first), extra)}};
    return made(each, [&](size_t i) {
      Node part = extra;
      for (size_t k = first; k < each.operands.size(); ++k) part = graph_.join(part, values_[each[k]][i]);
      return part;
    });
  }

  Value resultOf(const Instruction& each) {
    if (readsTexel(each.op)) return readTexel(each);
    if (isAtomic(each.op)) return atomic(each);
    if (isAccessChain(each.op)) return chain(each);
    if (each.op == SpvOpExtInst && each[3] >= kInterpolateAtCentroid && each[3] <= kInterpolateAtOffset) {
      const Value input = load(each[4], 0);
      const Node where = graph_.through(Influence::Address, operandsOf(each, 5));
      return made(each, [&](size_t i) { return graph_.join(input[i], where); });
    }
    if (each.op >= SpvOpVectorExtractDynamic && each.op <= SpvOpTranspose && each.op != SpvOpCopyObject)
      return rearrange(each);
    switch (each.op) {
      case SpvOpLoad: return load(each[2], each[1]);
      case SpvOpCopyObject:
      case SpvOpImage: return values_[each[2]];
      case SpvOpSampledImage: {
        const std::optional<MemoryPlace>& sampler = values_[each[3]].place;
        return {{operandsOf(each, 2)}, values_[each[2]].place, sampler ? memory_.descriptorOf(*sampler) : std::nullopt};
      }
      case SpvOpImageTexelPointer:
        return {{operandsOf(each, 2)}, texelOf(each[2], each[3], {reader_.read(types_.definitionOf(each[0])[2])})};
      case SpvOpArrayLength: return {{all(each[2])}};
      case SpvOpSelect: return select(each);
      case SpvOpVectorTimesMatrix:
      case SpvOpMatrixTimesVector:
      case SpvOpMatrixTimesMatrix: return product(each);
      default: return compute(each);
    }
  }

  // False where the log ends.
  bool follow(const Instruction& each) {
    switch (each.op) {
      case SpvOpBranchConditional:
      case SpvOpSwitch: return branch(each[0]);
      case SpvOpFunctionCall: return call(each);
      case SpvOpReturn:
      case SpvOpReturnValue: leave(each); break;
      case SpvOpStore: store(each[0], values_[each[1]], each[1]); break;
      case SpvOpAtomicStore: store(each[0], values_[each[3]], 0); break;
      case SpvOpCopyMemory: store(each[0], load(each[1], 0), 0); break;
      case SpvOpControlBarrier: memory_.passBarrier(); break;
      case SpvOpImageWrite:
        if (const std::optional<MemoryPlace> place = texelOf(each[0], each[1], shapeOf(each[2])))
          write(*place, values_[each[2]], graph_.join(all(each[0]), all(each[1])),
                sightingOf(*place, each[0], each[2], each[1]));
        break;
      // Other shaders write the payload meanwhile, so it is an input again.
      case SpvOpTraceRayKHR:
      case SpvOpExecuteCallableKHR: memory_.forgetVariable(each.operands.empty() ? 0 : each.operands.back()); break;
      default: break;
    }
    if (mayEndInvocation(each.op) && each.op != SpvOpReportIntersectionKHR) frames_.clear();
    if (!each.result() || !each.resultType() || names_.isNonSemantic(each)) return true;
    if (readsOutside(each, types_) && !take(at_ + 1)) return false;
    Value result = resultOf(each);
    if (each.op == SpvOpExtInst && (each[3] == kModf || each[3] == kFrexp)) store(each[5], result, 0);
    values_[each[1]] = std::move(result);
    return true;
  }

  const std::vector<Instruction>& code_;
  const StepSites& sites_;
  const ControlFlow& flow_;
  std::span<const uint32_t> words_;
  const Types types_;
  ValueTypes table_;
  TypeReader reader_;
  const ValueNames names_;
  Branches branches_{flow_};
  Dependences graph_;
  RunMemory memory_{types_, table_, graph_};
  std::unordered_map<uint32_t, Words> parameters_;  // By function.
  std::map<std::pair<size_t, size_t>, std::set<uint32_t>> passedOver_;
  // By id, since no function can call itself.
  std::unordered_map<uint32_t, Value> values_;
  std::unordered_map<uint32_t, std::span<const uint32_t>> logged_;
  std::vector<Frame> frames_;
  size_t at_ = 0;
  std::optional<size_t> taken_;
};

}  // namespace

Slice sliceRun(const Module& module, const StepSites& sites, const Specialisation& specialisation,
               std::span<const uint32_t> words, const SliceTarget& target) {
  return Slicer(module, sites, specialisation, words).run(target);
}

}  // namespace vkscope::spirv
