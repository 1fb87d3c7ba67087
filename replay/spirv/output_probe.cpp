#include "replay/spirv/output_probe.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <set>

#include "replay/spirv/built_ins.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/rewriter.h"
#include "replay/spirv/vertex_outputs.h"

namespace vkscope::spirv {
namespace {

using TypeKind = ValueType::Kind;

constexpr uint32_t kMeshHeaderWords = sizeof(MeshHeader) / kWordBytes;

class OutputProbe : Rewriter {
 public:
  OutputProbe(Module& module, size_t function, const OutputLayout& layout, const OutputLog& log)
      : Rewriter(module), layout_(layout), log_(log), function_(function) {}

  void apply() {
    const auto entry = std::ranges::find(flow_.entryPoints, function_, &ControlFlow::EntryPoint::function);
    if (entry == flow_.entryPoints.end()) return;
    if (entry->model == SpvExecutionModelMeshEXT) {
      mirrorStores();
    } else {
      const uint32_t done = out_.define(nothing_, {}, [&](const Words&) {
        entry->model == SpvExecutionModelVertex ? logByKey() : logInTurn();
        return 0U;
      });
      for (const size_t exit : VertexOutputs(original_, types_, flow_, *entry).exits) callAt(exit, {done});
    }
    finish();
  }

 private:
  uint32_t entryId() const { return flow_.functions[function_].id; }

  uint32_t indexOf(uint32_t integer) { return asWord(integer, types_.typeOf(integer)[0]); }

  uint32_t builtIn(SpvBuiltIn which) {
    const auto [value, type] = loadBuiltIn(out_, original_, types_, entryId(), which, out_.word);
    return asWord(value, type);
  }

  uint32_t drawIndex() {
    if (!log_.readsDrawIndex) return number(0);
    out_.module.requireCapability(SpvCapabilityDrawParameters);
    out_.module.requireExtension("SPV_KHR_shader_draw_parameters");
    return builtIn(SpvBuiltInDrawIndex);
  }

  void inView(const std::function<void()>& body) {
    if (!log_.view) return body();
    out_.module.requireCapability(SpvCapabilityMultiView);
    out_.module.requireExtension("SPV_KHR_multiview");
    out_.when(test(SpvOpIEqual, builtIn(SpvBuiltInViewIndex), number(*log_.view)), body);
  }

  void store(uint32_t record, uint32_t offset, uint32_t word) {
    const uint32_t place = compute(SpvOpIAdd, compute(SpvOpIMul, record, number(log_.recordWords)), offset);
    out_.store(out_.word, out_.element(log_.records, place, kWordBytes), word, kWordBytes);
  }

  // Appends the words of the part of `whole` that the path leads to.
  void flatten(uint32_t whole, const Words& path, const ValueType& type, Words& words) {
    const auto part = [&](uint32_t index, const ValueType& inner) {
      Words longer = path;
      longer.push_back(index);
      flatten(whole, longer, inner, words);
    };
    if (type.kind == TypeKind::Numbers && type.rows * type.columns == 1)
      return addScalar(whole, path, type.scalar, words);
    const uint64_t count = type.kind == TypeKind::Structure ? type.members.size()
                           : type.kind == TypeKind::Array   ? type.length.value_or(0)
                           : type.kind != TypeKind::Numbers ? 0
                           : type.columns > 1               ? type.columns
                                                            : type.rows;
    for (uint32_t i = 0; i < count; ++i) part(i, partOf(type, i));
  }

  ValueType partOf(const ValueType& type, uint32_t index) const {
    if (type.kind == TypeKind::Structure)
      return index < type.members.size() ? layout_.types[type.members[index].type] : ValueType{};
    if (type.kind == TypeKind::Array) return layout_.types[type.element];
    return numbersType(type.scalar, type.columns > 1 ? type.rows : 1);
  }

  uint32_t wordsOf(const ValueType& type) const {
    if (type.kind == TypeKind::Numbers) return type.rows * type.columns * (sizeOf(type.scalar) > kWordBytes ? 2 : 1);
    if (type.kind == TypeKind::Array) return uint32_t(type.length.value_or(0)) * layout_.wordsOf(type.element);
    uint32_t sum = 0;
    for (const ValueType::Member& member : type.members) sum += layout_.wordsOf(member.type);
    return sum;
  }

  void addScalar(uint32_t whole, const Words& path, Scalar scalar, Words& words) {
    Module& module = out_.module;
    const uint32_t bits = sizeOf(scalar) * 8;
    const bool isSigned =
        scalar == Scalar::Int8 || scalar == Scalar::Int16 || scalar == Scalar::Int32 || scalar == Scalar::Int64;
    const uint32_t type = scalar == Scalar::Bool ? out_.truth
                          : isFloat(scalar)      ? module.type(SpvOpTypeFloat, {bits})
                                                 : module.type(SpvOpTypeInt, {bits, uint32_t(isSigned)});
    Words operands{whole};
    for (const uint32_t index : path) operands.push_back(index);
    uint32_t value = path.empty() ? whole : out_.value(SpvOpCompositeExtract, type, operands);
    if (scalar == Scalar::Bool) return words.push_back(choose(value, number(1), number(0)));
    if (bits == 64) {
      const Emitter::Address halves = out_.unpack(out_.value(SpvOpBitcast, out_.pair, {value}));
      words.push_back(halves.low);
      return words.push_back(halves.high);
    }
    if (bits < 32 && !isFloat(scalar))
      return words.push_back(out_.value(isSigned ? SpvOpSConvert : SpvOpUConvert, out_.word, {value}));
    if (bits < 32) value = out_.value(SpvOpFConvert, module.type(SpvOpTypeFloat, {32}), {value});
    words.push_back(type == out_.word ? value : out_.value(SpvOpBitcast, out_.word, {value}));
  }

  void storeVertex(uint32_t record, uint32_t first) {
    Words words{first};
    for (const OutputLayout::Output& output : layout_.outputs) {
      uint32_t pointer = output.varying.variable;
      uint32_t type = types_.typeOf(pointer)[2];
      if (const std::optional<uint32_t> member = output.varying.member) {
        type = types_.definitionOf(type)[*member + 1];
        pointer = out_.value(SpvOpAccessChain, out_.module.type(SpvOpTypePointer, {SpvStorageClassOutput, type}),
                             {pointer, number(*member)});
      }
      flatten(out_.value(SpvOpLoad, type, {pointer}), {}, layout_.types[output.varying.type], words);
    }
    for (uint32_t i = 0; i < words.size(); ++i) store(record, number(i), words[i]);
  }

  // A binary search with no branch. Indices may be too far apart to be places themselves.
  void logByKey() {
    const Words own{drawIndex(), builtIn(SpvBuiltInInstanceIndex), builtIn(SpvBuiltInVertexIndex)};
    const auto compare = [&](uint32_t record, SpvOp last) {
      uint32_t result = 0;
      for (size_t i = own.size(); i-- > 0;) {
        const uint32_t key =
            out_.load(out_.word, out_.element(log_.keys + (i * kWordBytes), record, sizeof(VertexKey)), kWordBytes);
        const uint32_t here = test(last, key, own[i]);
        result = result ? out_.value(SpvOpSelect, out_.truth, {test(SpvOpIEqual, key, own[i]), result, here}) : here;
      }
      return result;
    };
    const uint32_t end = number(log_.capacity - 1);
    uint32_t record = number(0);
    for (uint32_t step = std::bit_floor(log_.capacity); step > 0; step /= 2) {
      const uint32_t further = compute(SpvOpIAdd, record, number(step));
      const uint32_t next = choose(test(SpvOpULessThan, further, end), further, end);
      record = choose(compare(next, SpvOpULessThanEqual), next, record);
    }
    out_.when(compare(record, SpvOpIEqual), [&] { inView([&] { storeVertex(record, number(1)); }); });
  }

  void logInTurn() {
    inView([&] {
      const uint32_t record = out_.atomic(SpvOpAtomicIAdd, out_.constant(log_.count), number(1));
      if (log_.feedback) out_.statement(SpvOpStore, {addFeedback(), compute(SpvOpIAdd, record, number(1))});
      out_.when(test(SpvOpULessThan, record, number(log_.capacity)),
                [&] { storeVertex(record, builtIn(SpvBuiltInPrimitiveId)); });
    });
  }

  uint32_t addFeedback() {
    Module& module = out_.module;
    std::set<uint32_t> outputs;  // The variables and their blocks.
    for (const uint32_t variable : interfaceOf(original_, entryId())) {
      const Instruction& pointer = types_.typeOf(variable);
      if (pointer[1] != SpvStorageClassOutput) continue;
      const Instruction& type = types_.definitionOf(pointer[2]);
      const uint32_t block = type.op == SpvOpTypeArray ? type[1] : type[0];
      outputs.insert(variable);
      if (types_.decoration(block, SpvDecorationBlock)) outputs.insert(block);
    }
    std::erase_if(module.declarations, [&](const Instruction& each) {
      if (each.op == SpvOpExecutionMode) return each[0] == entryId() && each[1] == SpvExecutionModeXfb;
      const uint32_t which = each[each.op == SpvOpDecorate ? 1 : 2];
      return (each.op == SpvOpDecorate || each.op == SpvOpMemberDecorate) && outputs.contains(each[0]) &&
             (which == SpvDecorationOffset || which == SpvDecorationXfbBuffer || which == SpvDecorationXfbStride);
    });
    module.requireCapability(SpvCapabilityTransformFeedback);
    module.annotate({SpvOpExecutionMode, {entryId(), SpvExecutionModeXfb}});
    const uint32_t variable = module.addVariable(out_.word, SpvStorageClassOutput, entryId());
    module.annotate({SpvOpDecorate, {variable, SpvDecorationLocation, layout_.freeLocation}});
    module.annotate({SpvOpDecorate, {variable, SpvDecorationXfbBuffer, 0}});
    module.annotate({SpvOpDecorate, {variable, SpvDecorationXfbStride, kWordBytes}});
    module.annotate({SpvOpDecorate, {variable, SpvDecorationOffset, 0}});
    return variable;
  }

  // A mesh shader may not read its outputs, so each store is made twice.
  void mirrorStores() {
    const uint32_t record = out_.module.addVariable(out_.word, SpvStorageClassPrivate);
    put_ = out_.define(nothing_, {out_.word, out_.word}, [&](const Words& given) {
      const uint32_t own = out_.value(SpvOpLoad, out_.word, {record});
      out_.when(test(SpvOpLogicalAnd, test(SpvOpULessThan, own, number(log_.capacity)),
                     test(SpvOpULessThan, given[0], number(log_.recordWords))),
                [&] { store(own, given[0], given[1]); });
      return 0U;
    });
    const uint32_t begin = defineBeginning(record);
    callAt(flow_.blocks[flow_.functions[function_].firstBlock].body, {begin});

    std::map<uint32_t, Words> pointers;  // Each as its variable and then its indices.
    for (const OutputLayout::Output& output : layout_.outputs)
      pointers[output.varying.variable] = {output.varying.variable};
    for (const size_t place : flow_.instructionsFrom(function_)) follow(place, pointers);
  }

  void follow(size_t place, std::map<uint32_t, Words>& pointers) {
    const Instruction& each = original_.functions[place];
    const bool leads = each.op == SpvOpAccessChain || each.op == SpvOpInBoundsAccessChain || each.op == SpvOpCopyObject;
    if (leads && pointers.contains(each[2])) {
      Words chain = pointers.at(each[2]);
      for (size_t i = 3; i < each.operands.size(); ++i) chain.push_back(each[i]);
      pointers[each[1]] = std::move(chain);
    } else if (each.op == SpvOpStore && pointers.contains(each[0])) {
      insertAt(place, [this, &each, chain = pointers.at(each[0])] {
        for (const OutputLayout::Output& output : layout_.outputs)
          if (output.varying.variable == chain[0]) mirror(output, std::span(chain).subspan(1), each[1]);
      });
    } else if (each.op == SpvOpSetMeshOutputsEXT) {
      insertAt(place, [this, &each] {
        putAt(offsetof(MeshHeader, vertices), indexOf(each[0]));
        putAt(offsetof(MeshHeader, primitives), indexOf(each[1]));
      });
    }
  }

  void putAt(size_t byte, uint32_t word) { call({put_, number(uint32_t(byte / kWordBytes)), word}); }

  // Under a task shader workgroups share their ids, so one invocation takes a record and tells the others.
  uint32_t defineBeginning(uint32_t record) {
    const uint32_t shared = out_.module.addVariable(out_.word, SpvStorageClassWorkgroup);
    const uint32_t scope = number(SpvScopeWorkgroup);
    const uint32_t relaxed = number(SpvMemorySemanticsMaskNone);
    return out_.define(nothing_, {}, [&](const Words&) {
      out_.when(test(SpvOpIEqual, builtIn(SpvBuiltInLocalInvocationIndex), number(0)), [&] {
        out_.statement(SpvOpStore, {record, number(UINT32_MAX)});
        inView([&] {
          out_.statement(SpvOpStore, {record, out_.atomic(SpvOpAtomicIAdd, out_.constant(log_.count), number(1))});
        });
        out_.statement(SpvOpAtomicStore, {shared, scope, relaxed, out_.value(SpvOpLoad, out_.word, {record})});
        const auto [id, type] = loadBuiltIn(out_, original_, types_, entryId(), SpvBuiltInWorkgroupId,
                                            out_.module.type(SpvOpTypeVector, {out_.word, 3}));
        const uint32_t declared = types_.definitionOf(type)[1];
        const uint32_t integer = declared ? declared : out_.word;
        for (uint32_t axis = 0; axis < 3; ++axis)
          putAt(offsetof(MeshHeader, workgroup) + (size_t{axis} * kWordBytes),
                asWord(out_.value(SpvOpCompositeExtract, integer, {id, axis}), integer));
        putAt(offsetof(MeshHeader, drawIndex), drawIndex());
      });
      constexpr uint32_t kOrder =
          uint32_t(SpvMemorySemanticsAcquireReleaseMask) | SpvMemorySemanticsWorkgroupMemoryMask;
      out_.statement(SpvOpControlBarrier, {scope, scope, number(kOrder)});
      out_.statement(SpvOpStore, {record, out_.value(SpvOpAtomicLoad, out_.word, {shared, scope, relaxed})});
      return 0U;
    });
  }

  // The indices lead to a vertex or a primitive, to a member if the output is one, and on into the value.
  void mirror(const OutputLayout::Output& output, std::span<const uint32_t> indices, uint32_t value) {
    const std::optional<uint32_t> member = output.varying.member;
    if (member && indices.size() > 1 && types_.definitionOf(indices[1])[2] != *member) return;
    const uint32_t stride = output.perPrimitive ? layout_.primitiveWords : layout_.vertexWords;
    const uint32_t start =
        kMeshHeaderWords + output.offset + (output.perPrimitive ? log_.meshVertices * layout_.vertexWords : 0);
    ValueType type = layout_.types[output.varying.type];
    const auto putAll = [&](uint32_t offset, Words path) {
      if (member && indices.size() <= 1) path.push_back(*member);
      Words words;
      flatten(value, path, type, words);
      for (uint32_t i = 0; i < words.size(); ++i) call({put_, compute(SpvOpIAdd, offset, number(i)), words[i]});
    };
    if (indices.empty()) {
      for (uint32_t i = 0; i < (output.perPrimitive ? log_.meshPrimitives : log_.meshVertices); ++i)
        putAll(number(start + (i * stride)), {i});
      return;
    }
    uint32_t offset = compute(SpvOpIAdd, number(start), compute(SpvOpIMul, indexOf(indices[0]), number(stride)));
    for (size_t i = member ? 2 : 1; i < indices.size(); ++i) {
      const bool isMember = type.kind == TypeKind::Structure;
      const uint32_t index = isMember ? types_.definitionOf(indices[i])[2] : 0;
      uint32_t before = 0;
      for (uint32_t each = 0; each < index && each < type.members.size(); ++each) before += wordsOf(partOf(type, each));
      type = partOf(type, index);
      offset = compute(SpvOpIAdd, offset,
                       isMember ? number(before) : compute(SpvOpIMul, indexOf(indices[i]), number(wordsOf(type))));
    }
    putAll(offset, {});
  }

  const ControlFlow flow_{original_};
  const OutputLayout& layout_;
  const OutputLog& log_;
  size_t function_;
  uint32_t put_ = 0;  // A mesh shader's function of an offset and a word.
};

}  // namespace

void probeOutputs(Module& module, size_t entryFunction, const OutputLayout& layout, const OutputLog& log) {
  OutputProbe(module, entryFunction, layout, log).apply();
}

}  // namespace vkscope::spirv
