#include "replay/spirv/position_probe.h"

#include <algorithm>
#include <cstddef>

#include "replay/spirv/built_ins.h"
#include "replay/spirv/rewriter.h"
#include "replay/spirv/vertex_outputs.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kMagnitude = 0x7FFFFFFF;
constexpr uint32_t kInfinity = 0x7F800000;
constexpr uint32_t kComponents = 4;

class PositionProbe : Rewriter {
 public:
  PositionProbe(Module& module, uint64_t counts) : Rewriter(module), counts_(counts) {}

  void apply(size_t function) {
    const auto entry = std::ranges::find(flow_.entryPoints, function, &ControlFlow::EntryPoint::function);
    if (entry == flow_.entryPoints.end()) return;
    const VertexOutputs outputs(original_, types_, flow_, *entry);
    if (!outputs.position) return;
    position_ = *outputs.position;
    count_ = out_.define(nothing_, {out_.word, out_.word}, [&](const Words& given) {
      count(given[0], given[1]);
      return 0U;
    });

    if (entry->model == SpvExecutionModelMeshEXT) {
      for (const VertexOutputs::Store& store : outputs.positionStores)
        insertAt(store.place, [this, &store] { checkStore(store); });
    } else {
      const uint32_t check = defineCheck(*entry);
      insertAt(flow_.blocks[flow_.functions[function].firstBlock].body, [&] { clearPosition(); });
      for (const size_t exit : outputs.exits) callAt(exit, {check});
    }
    finish();
  }

 private:
  // Bits are compared, since a driver may assume that no float is NaN, and fold OpIsNan away.
  uint32_t magnitudeOf(uint32_t real) {
    return out_.value(SpvOpBitwiseAnd, out_.word, {out_.value(SpvOpBitcast, out_.word, {real}), number(kMagnitude)});
  }

  uint32_t largestMagnitudeIn(uint32_t position) {
    const uint32_t real = types_.definitionOf(position_.type)[1];
    uint32_t largest = number(0);
    for (uint32_t i = 0; i < kComponents; ++i) {
      const uint32_t each = magnitudeOf(out_.value(SpvOpCompositeExtract, real, {position, i}));
      const uint32_t isLarger = out_.value(SpvOpUGreaterThan, out_.truth, {each, largest});
      largest = out_.value(SpvOpSelect, out_.word, {isLarger, each, largest});
    }
    return largest;
  }

  void count(uint32_t magnitude, uint32_t vertex) {
    const auto at = [&](size_t offset) { return out_.constant(counts_ + offset); };
    out_.when(out_.value(SpvOpUGreaterThanEqual, out_.truth, {magnitude, number(kInfinity)}), [&] {
      const uint32_t isNan = out_.value(SpvOpINotEqual, out_.truth, {magnitude, number(kInfinity)});
      out_.atomic(SpvOpAtomicIAdd,
                  out_.select(isNan, at(offsetof(PositionCounts, nan)), at(offsetof(PositionCounts, infinite))),
                  number(1));
      out_.atomic(SpvOpAtomicUMax, at(offsetof(PositionCounts, notFirst)), out_.value(SpvOpNot, out_.word, {vertex}));
    });
  }

  uint32_t pointerToPosition() {
    if (!position_.member) return position_.variable;
    return out_.value(SpvOpAccessChain, out_.module.type(SpvOpTypePointer, {SpvStorageClassOutput, position_.type}),
                      {position_.variable, number(*position_.member)});
  }

  // A position that the shader leaves unwritten could otherwise be read as anything.
  void clearPosition() {
    constexpr size_t kInitializer = 3;
    if (types_.definitionOf(position_.variable)[kInitializer]) return;
    const uint32_t zero = out_.module.newId();
    out_.module.declarations.push_back({SpvOpConstantNull, {position_.type, zero}});
    out_.statement(SpvOpStore, {pointerToPosition(), zero});
  }

  uint32_t defineCheck(const ControlFlow::EntryPoint& entry) {
    return out_.define(nothing_, {}, [&](const Words&) {
      const SpvBuiltIn which = entry.model == SpvExecutionModelVertex ? SpvBuiltInVertexIndex : SpvBuiltInPrimitiveId;
      const auto [index, type] =
          loadBuiltIn(out_, original_, types_, flow_.functions[entry.function].id, which, out_.word);
      const uint32_t magnitude = largestMagnitudeIn(out_.value(SpvOpLoad, position_.type, {pointerToPosition()}));
      call({count_, magnitude, asWord(index, type)});
      return 0U;
    });
  }

  // A mesh shader may store a vertex's whole block, its position, or one component.
  void checkStore(const VertexOutputs::Store& store) {
    if (store.indices.empty()) return;
    const size_t depth = position_.member ? 2 : 1;
    uint32_t value = original_.functions[store.place][1];
    if (store.indices.size() < depth)
      value = out_.value(SpvOpCompositeExtract, position_.type, {value, position_.member.value_or(0)});
    const uint32_t magnitude = store.indices.size() > depth ? magnitudeOf(value) : largestMagnitudeIn(value);
    const uint32_t vertex = store.indices[0];
    call({count_, magnitude, asWord(vertex, types_.typeOf(vertex)[0])});
  }

  const ControlFlow flow_{original_};
  uint64_t counts_;
  VertexOutputs::BuiltIn position_;
  uint32_t count_ = 0;
};

}  // namespace

void probePositions(Module& module, size_t entryFunction, uint64_t counts) {
  PositionProbe(module, counts).apply(entryFunction);
}

}  // namespace vkscope::spirv
