#include "replay/spirv/identity.h"

#include "replay/spirv/built_ins.h"

namespace vkscope::spirv {
namespace {

class Loader {
 public:
  Loader(Emitter& out, const Module& original, const Types& types, const IdentitySource& source)
      : out_(out), original_(original), types_(types), source_(source) {}

  Words identity() {
    const uint32_t real = out_.module.type(SpvOpTypeFloat, {32});
    const auto one = [&](SpvBuiltIn which) { return builtIn(which, out_.word)[0]; };
    switch (source_.model) {
      case SpvExecutionModelVertex: return {one(SpvBuiltInVertexIndex), one(SpvBuiltInInstanceIndex)};
      case SpvExecutionModelTessellationControl:
      case SpvExecutionModelGeometry: return {one(SpvBuiltInPrimitiveId), one(SpvBuiltInInvocationId)};
      case SpvExecutionModelTessellationEvaluation: {
        const Words place = builtIn(SpvBuiltInTessCoord, real, 3);
        return {one(SpvBuiltInPrimitiveId), place[0], place[1], place[2]};
      }
      case SpvExecutionModelFragment: return identityOfFragment(real);
      case SpvExecutionModelGLCompute:
      case SpvExecutionModelTaskEXT:
      case SpvExecutionModelMeshEXT: return builtIn(SpvBuiltInGlobalInvocationId, out_.word, 3);
      default: return builtIn(SpvBuiltInLaunchIdKHR, out_.word, 3);
    }
  }

 private:
  uint32_t asWord(uint32_t value, uint32_t type) {
    return type == out_.word ? value : out_.value(SpvOpBitcast, out_.word, {value});
  }

  // Its components, or the elements of an array, as words. `element` is their type, unless the shader declares another.
  Words builtIn(SpvBuiltIn which, uint32_t element, uint32_t count = 1) {
    const bool isArray = which == SpvBuiltInSampleMask;
    const uint32_t ours = isArray     ? out_.module.type(SpvOpTypeArray, {element, out_.module.constant(1)})
                          : count > 1 ? out_.module.type(SpvOpTypeVector, {element, count})
                                      : element;
    const auto [value, type] = loadBuiltIn(out_, original_, types_, source_.entry, which, ours);
    const uint32_t variable = out_.code.back()[2];
    if (source_.model == SpvExecutionModelFragment && element == out_.word &&
        types_.definitionOf(variable).op == SpvOpNop)
      out_.module.annotate({SpvOpDecorate, {variable, SpvDecorationFlat}});
    if (!isArray && count == 1) return {asWord(value, type)};
    const uint32_t part = type == ours ? element : types_.definitionOf(type)[1];
    Words words;
    for (uint32_t i = 0; i < count; ++i)
      words.push_back(asWord(out_.value(SpvOpCompositeExtract, part, {value, i}), part));
    return words;
  }

  Words identityOfFragment(uint32_t real) {
    const Words place = builtIn(SpvBuiltInFragCoord, real, 4);
    const auto whole = [&](uint32_t bits) {
      return out_.value(SpvOpConvertFToU, out_.word, {out_.value(SpvOpBitcast, real, {bits})});
    };
    if (source_.primitives) out_.module.requireCapability(SpvCapabilityGeometry);
    return {whole(place[0]), whole(place[1]),
            source_.primitives ? builtIn(SpvBuiltInPrimitiveId, out_.word)[0] : out_.module.constant(0),
            source_.multisampled ? builtIn(SpvBuiltInSampleMask, out_.word)[0] : out_.module.constant(1), place[2]};
  }

  Emitter& out_;
  const Module& original_;
  const Types& types_;
  const IdentitySource& source_;
};

}  // namespace

bool isPlaced(SpvExecutionModel model) { return model >= SpvExecutionModelFragment; }

Words loadIdentity(Emitter& out, const Module& original, const Types& types, const IdentitySource& source) {
  Words parts = Loader(out, original, types, source).identity();
  parts.resize(std::tuple_size_v<Identity>, out.module.constant(0));
  return parts;
}

}  // namespace vkscope::spirv
