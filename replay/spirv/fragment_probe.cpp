#include "replay/spirv/fragment_probe.h"

#include <algorithm>
#include <cstddef>
#include <set>

#include "replay/spirv/built_ins.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/rewriter.h"

namespace vkscope::spirv {
namespace {

using Numbers = LoggedFragment::Numbers;

class FragmentLogger : Rewriter {
 public:
  FragmentLogger(Module& module, const FragmentProbe& probe) : Rewriter(module), probe_(probe) {}

  void apply(const ControlFlow& flow, const std::set<size_t>& entries) {
    for (const size_t entry : entries) {
      const ControlFlow::Function& main = flow.functions[entry];
      if (main.firstBlock == main.endBlock) continue;
      main_ = main.id;
      callAt(flow.blocks[main.firstBlock].body, {out_.define(nothing_, {}, [&](const Words&) { return begin(); })});
      const uint32_t atEnd = out_.define(nothing_, {}, [&](const Words&) { return end(); });
      for (size_t i = flow.blocks[main.firstBlock].first; i < flow.blocks[main.endBlock - 1].end; ++i)
        if (original_.functions[i].op == SpvOpReturn) callAt(i, {atEnd});
    }
    finish();
  }

 private:
  uint32_t parameter(size_t offset) { return out_.load(out_.word, out_.constant(probe_.log + offset), kWordBytes); }
  uint32_t hasRoom(uint32_t slot) {
    return out_.value(SpvOpULessThan, out_.truth, {slot, number(FragmentLog::kCapacity)});
  }
  void write(uint32_t slot, size_t offset, uint32_t word) {
    const uint64_t first = probe_.log + offsetof(FragmentLog, fragments) + offset;
    out_.store(out_.word, out_.element(first, slot, sizeof(LoggedFragment)), word, kWordBytes);
  }

  bool testsEarly() const {
    return std::ranges::any_of(original_.declarations, [&](const Instruction& each) {
      return each.op == SpvOpExecutionMode && each[0] == main_ && each[1] == SpvExecutionModeEarlyFragmentTests;
    });
  }

  uint32_t builtIn(SpvBuiltIn which, uint32_t type) {
    return loadBuiltIn(out_, original_, types_, main_, which, type).first;
  }

  // Of an array, the first.
  uint32_t integerBuiltIn(SpvBuiltIn which, bool isArray = false) {
    const uint32_t ours = isArray ? out_.module.type(SpvOpTypeArray, {out_.word, number(1)}) : out_.word;
    const auto [value, type] = loadBuiltIn(out_, original_, types_, main_, which, ours);
    if (const uint32_t variable = out_.code.back()[2]; types_.definitionOf(variable).op == SpvOpNop)
      out_.module.annotate({SpvOpDecorate, {variable, SpvDecorationFlat}});
    if (!isArray) return asWord(value, type);
    const uint32_t element = type == ours ? out_.word : types_.definitionOf(type)[1];
    return asWord(out_.value(SpvOpCompositeExtract, element, {value, 0}), element);
  }

  uint32_t layer() {
    if (probe_.layers == FragmentProbe::Layers::One) return number(0);
    if (probe_.layers == FragmentProbe::Layers::ByShader) {
      out_.module.requireCapability(SpvCapabilityGeometry);
      return integerBuiltIn(SpvBuiltInLayer);
    }
    out_.module.requireCapability(SpvCapabilityMultiView);
    out_.module.requireExtension("SPV_KHR_multiview");
    return integerBuiltIn(SpvBuiltInViewIndex);
  }

  uint32_t isWanted() {
    const uint32_t inLayer = out_.value(SpvOpIEqual, out_.truth, {layer(), parameter(offsetof(FragmentLog, layer))});
    if (!probe_.multisampled) return inLayer;
    const uint32_t from =
        out_.value(SpvOpShiftRightLogical, out_.word,
                   {integerBuiltIn(SpvBuiltInSampleMask, true), parameter(offsetof(FragmentLog, sample))});
    const uint32_t bit = out_.value(SpvOpBitwiseAnd, out_.word, {from, number(1)});
    return out_.value(SpvOpLogicalAnd, out_.truth, {inLayer, out_.value(SpvOpIEqual, out_.truth, {bit, number(1)})});
  }

  uint32_t begin() {
    const uint32_t real = out_.module.type(SpvOpTypeFloat, {32});
    const uint32_t place = builtIn(SpvBuiltInFragCoord, out_.module.type(SpvOpTypeVector, {real, 4}));
    const auto along = [&](uint32_t axis) { return out_.value(SpvOpCompositeExtract, real, {place, axis}); };
    const uint32_t front = builtIn(SpvBuiltInFrontFacing, out_.truth);
    if (probe_.primitives) out_.module.requireCapability(SpvCapabilityGeometry);
    const std::vector<std::pair<size_t, uint32_t>> words{
        {offsetof(LoggedFragment, primitive), probe_.primitives ? integerBuiltIn(SpvBuiltInPrimitiveId) : number(0)},
        {offsetof(LoggedFragment, frontFacing), out_.value(SpvOpSelect, out_.word, {front, number(1), number(0)})},
        {offsetof(LoggedFragment, testsEarly), number(testsEarly() ? 1 : 0)},
        {offsetof(LoggedFragment, x), asWord(along(0), real)},
        {offsetof(LoggedFragment, y), asWord(along(1), real)},
        {offsetof(LoggedFragment, z), asWord(along(2), real)},
        {offsetof(LoggedFragment, slopeX), asWord(out_.value(SpvOpDPdx, real, {along(2)}), real)},
        {offsetof(LoggedFragment, slopeY), asWord(out_.value(SpvOpDPdy, real, {along(2)}), real)}};

    set(slot_, number(FragmentLog::kCapacity));
    out_.when(isWanted(), [&] {
      const uint32_t slot =
          out_.atomic(SpvOpAtomicIAdd, out_.constant(probe_.log + offsetof(FragmentLog, count)), number(1));
      set(slot_, slot);
      out_.when(hasRoom(slot), [&] {
        for (const auto& [offset, word] : words) write(slot, offset, word);
      });
    });
    return 0;
  }

  uint32_t end() {
    const uint32_t slot = get(slot_);
    out_.when(hasRoom(slot), [&] {
      write(slot, offsetof(LoggedFragment, kept), number(1));
      uint32_t channels = 0;
      for (const uint32_t variable : interfaceOf(original_, main_)) {
        const Instruction& pointer = types_.typeOf(variable);
        if (pointer[1] != SpvStorageClassOutput) continue;
        const uint32_t type = pointer[2];
        const auto load = [&] { return out_.value(SpvOpLoad, type, {variable}); };
        const std::optional<uint32_t> which = types_.decoration(variable, SpvDecorationBuiltIn);
        if (which == uint32_t{SpvBuiltInFragDepth} && !testsEarly()) {
          write(slot, offsetof(LoggedFragment, replacesDepth), number(1));
          write(slot, offsetof(LoggedFragment, depth), asWord(load(), type));
        } else if (which == uint32_t{SpvBuiltInSampleMask}) {
          const uint32_t element = types_.definitionOf(type)[1];
          const uint32_t mask = asWord(out_.value(SpvOpCompositeExtract, element, {load(), 0}), element);
          write(slot, offsetof(LoggedFragment, samplesDropped), out_.value(SpvOpNot, out_.word, {mask}));
        } else if (!which) {
          channels |= logOutput(slot, variable, type);
        }
      }
      write(slot, offsetof(LoggedFragment, channels), number(channels));
    });
    return 0;
  }

  // Gives the channels that the variable has at the probe's location.
  uint32_t logOutput(uint32_t slot, uint32_t variable, uint32_t whole) {
    const std::optional<uint32_t> location = types_.decoration(variable, SpvDecorationLocation);
    if (!location || !probe_.location || types_.decoration(variable, SpvDecorationIndex).value_or(0) != 0) return 0;
    const Instruction& outer = types_.definitionOf(whole);
    const bool isArray = outer.op == SpvOpTypeArray;
    const uint32_t element = *probe_.location - *location;
    if (element >= (isArray ? types_.definitionOf(outer[2])[2] : 1)) return 0;
    const Instruction& type = isArray ? types_.definitionOf(outer[1]) : outer;
    const bool isVector = type.op == SpvOpTypeVector;
    const Instruction& scalar = isVector ? types_.definitionOf(type[1]) : type;
    if (scalar.op != SpvOpTypeFloat && scalar.op != SpvOpTypeInt) return 0;

    const Numbers numbers = scalar.op == SpvOpTypeFloat ? Numbers::Float
                            : scalar[2]                 ? Numbers::Signed
                                                        : Numbers::Unsigned;
    write(slot, offsetof(LoggedFragment, numbers), number(static_cast<uint32_t>(numbers)));
    uint32_t value = out_.value(SpvOpLoad, whole, {variable});
    if (isArray) value = out_.value(SpvOpCompositeExtract, type[0], {value, element});
    const uint32_t first = types_.decoration(variable, SpvDecorationComponent).value_or(0);
    uint32_t channels = 0;
    for (uint32_t i = 0; i < (isVector ? type[2] : 1) && first + i < 4; ++i) {
      const uint32_t channel = isVector ? out_.value(SpvOpCompositeExtract, scalar[0], {value, i}) : value;
      write(slot, offsetof(LoggedFragment, output) + ((first + i) * kWordBytes), widen(channel, scalar, numbers));
      channels |= 1U << (first + i);
    }
    return channels;
  }

  uint32_t widen(uint32_t value, const Instruction& type, Numbers numbers) {
    if (type[1] == 32) return asWord(value, type[0]);
    if (numbers != Numbers::Float)
      return out_.value(numbers == Numbers::Signed ? SpvOpSConvert : SpvOpUConvert, out_.word, {value});
    const uint32_t real = out_.module.type(SpvOpTypeFloat, {32});
    return asWord(out_.value(SpvOpFConvert, real, {value}), real);
  }

  const FragmentProbe& probe_;
  const uint32_t slot_ = out_.module.addVariable(out_.word, SpvStorageClassPrivate);
  uint32_t main_ = 0;
};

}  // namespace

void probeFragments(Module& module, const FragmentProbe& probe) {
  const ControlFlow flow(module);
  std::set<size_t> entries;
  for (const ControlFlow::EntryPoint& each : flow.entryPoints)
    if (each.model == SpvExecutionModelFragment) entries.insert(each.function);
  if (!entries.empty()) FragmentLogger(module, probe).apply(flow, entries);
}

}  // namespace vkscope::spirv
