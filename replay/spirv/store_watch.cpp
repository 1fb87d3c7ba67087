#include "replay/spirv/store_watch.h"

#include "replay/spirv/numbers.h"
#include "replay/spirv/pointers.h"
#include "replay/spirv/shapes.h"

namespace vkscope::spirv {
namespace {

using PlaceKind = WatchedPlace::Kind;

uint32_t both(Emitter& out, uint32_t a, uint32_t b) { return a ? out.value(SpvOpLogicalAnd, out.truth, {a, b}) : b; }

}  // namespace

StoreWatch::StoreWatch(const Module& module, const Specialisation& specialisation, const WatchedPlace& place,
                       uint64_t position)
    : types_(module), reader_(module, types_, specialisation, table_), place_(place), position_(position) {}

uint32_t StoreWatch::test(Emitter& out, const Instruction& instruction) {
  if (instruction.op == SpvOpImageWrite) return testTexel(out, instruction[0], instruction[1]);
  for (const Dereference& each : pointersFollowedBy(instruction.op)) {
    const uint32_t pointer = instruction[each.operand];
    if (!each.writes || instruction.op == SpvOpExtInst || types_.typeOf(pointer).op != SpvOpTypePointer) continue;
    const Instruction& made = types_.definitionOf(pointer);
    if (made.op == SpvOpImageTexelPointer) return testTexel(out, made[2], made[3]);
    return types_.typeOf(pointer)[1] == SpvStorageClassPhysicalStorageBuffer ? testAddress(out, pointer)
                                                                             : testBytes(out, pointer);
  }
  return 0;
}

const Instruction* StoreWatch::rootOf(uint32_t id, Words& indices) const {
  const Instruction* made = &types_.definitionOf(id);
  for (uint32_t depth = 0; depth < kDeepest && made->op != SpvOpVariable; ++depth) {
    const bool isChain = made->op == SpvOpAccessChain || made->op == SpvOpInBoundsAccessChain;
    if (!isChain && made->op != SpvOpLoad && made->op != SpvOpCopyObject) return nullptr;
    if (isChain && made->operands.size() > 3)
      indices.insert(indices.begin(), made->operands.begin() + 3, made->operands.end());
    made = &types_.definitionOf((*made)[2]);
  }
  const bool fits = types_.decoration(made->result(), SpvDecorationDescriptorSet).value_or(0) == place_.set &&
                    types_.decoration(made->result(), SpvDecorationBinding) == place_.binding;
  return fits ? made : nullptr;
}

uint32_t StoreWatch::asWord(Emitter& out, uint32_t value, const Instruction& type) const {
  if (type.result() == out.word) return value;
  return out.value(type[1] == 32 ? SpvOpBitcast : SpvOpUConvert, out.word, {value});
}

uint32_t StoreWatch::equals(Emitter& out, uint32_t value, uint32_t number) const {
  return out.value(SpvOpIEqual, out.truth, {asWord(out, value, types_.typeOf(value)), out.module.constant(number)});
}

uint32_t StoreWatch::loadPosition(Emitter& out, uint32_t part) const {
  // In a function of the probe's, since the addresses that the program's functions follow are translated.
  const uint32_t load = out.define(out.word, {}, [&](const Words&) {
    return out.load(out.word, out.constant(position_ + (part * sizeof(uint32_t))), sizeof(uint32_t));
  });
  return out.value(SpvOpFunctionCall, out.word, {load});
}

uint32_t StoreWatch::testBytes(Emitter& out, uint32_t pointer) {
  Words indices;
  const Instruction* variable = place_.kind == PlaceKind::Bytes ? rootOf(pointer, indices) : nullptr;
  const std::optional<uint64_t> span = types_.spanOf(pointer);
  if (!variable || !span) return 0;
  Shape shape{reader_.read(types_.definitionOf(variable->resultType())[2])};
  uint32_t isElement = 0;
  if (table_[shape.type].kind == ValueType::Kind::Array && !indices.empty()) {
    isElement = equals(out, indices[0], place_.element);
    shape = innerOf(table_, shape, 0).shape;
    indices.erase(indices.begin());
  }
  // From the store's first byte to the place's last.
  uint32_t distance = loadPosition(out, 0);
  for (const uint32_t index : indices) {
    const InnerShape inner = innerOf(table_, shape, reader_.bitsOf(index).value_or(0));
    const uint32_t bytes = inner.stride ? out.value(SpvOpIMul, out.word,
                                                    {asWord(out, index, types_.typeOf(index)),
                                                     out.module.constant(static_cast<uint32_t>(inner.stride))})
                                        : out.module.constant(static_cast<uint32_t>(inner.offset));
    distance = out.value(SpvOpISub, out.word, {distance, bytes});
    shape = inner.shape;
  }
  const uint32_t reach = out.module.constant(static_cast<uint32_t>(*span + place_.size - 1));
  return both(out, isElement, out.value(SpvOpULessThan, out.truth, {distance, reach}));
}

uint32_t StoreWatch::testAddress(Emitter& out, uint32_t pointer) const {
  const std::optional<uint64_t> span = types_.spanOf(pointer);
  if (place_.kind != PlaceKind::Address || !span) return 0;
  out.module.requireAddresses();
  const Emitter::Address first = out.unpack(out.value(SpvOpBitcast, out.pair, {pointer}));
  const Emitter::Address distance = out.subtract({loadPosition(out, 0), loadPosition(out, 1)}, first);
  return out.isBelow(distance, out.constant(*span + place_.size - 1));
}

uint32_t StoreWatch::testTexel(Emitter& out, uint32_t image, uint32_t coordinates) const {
  Words indices;
  if (place_.kind != PlaceKind::Texel || !rootOf(image, indices)) return 0;
  uint32_t all = indices.empty() ? 0 : equals(out, indices[0], place_.element);
  const Instruction& type = types_.typeOf(coordinates);
  if (type.op != SpvOpTypeVector)
    return both(out, all, out.value(SpvOpIEqual, out.truth, {asWord(out, coordinates, type), loadPosition(out, 0)}));
  for (uint32_t i = 0; i < type[2] && i < place_.texel.size(); ++i) {
    const uint32_t part = out.value(SpvOpCompositeExtract, type[1], {coordinates, i});
    all = both(
        out, all,
        out.value(SpvOpIEqual, out.truth, {asWord(out, part, types_.definitionOf(type[1])), loadPosition(out, i)}));
  }
  return all;
}

}  // namespace vkscope::spirv
