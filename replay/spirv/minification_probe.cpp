#include "replay/spirv/minification_probe.h"

#include <cstddef>

#include "replay/spirv/rewriter.h"

namespace vkscope::spirv {
namespace {

class MinificationProbe : Rewriter {
 public:
  explicit MinificationProbe(Module& module) : Rewriter(module) {}

  void apply(const std::map<size_t, uint64_t>& countsByPlace) {
    out_.module.requireCapability(SpvCapabilityImageQuery);
    const uint32_t count = out_.define(nothing_, {point_, out_.pair, out_.pair}, [&](const Words& given) {
      this->count(given[0], given[1], out_.unpack(given[2]));
      return 0U;
    });
    for (const auto& [place, counts] : countsByPlace)
      insertAt(place, [this, count, &each = original_.functions[place], counts = counts] {
        call({count, coordinatesOf(each), sizeOf(each[2]), out_.pack(out_.constant(counts))});
      });
    finish();
  }

 private:
  uint32_t coordinatesOf(const Instruction& sample) {
    const auto pick = [&](uint32_t first, uint32_t second) {
      return out_.value(SpvOpVectorShuffle, point_, {sample[3], sample[3], first, second});
    };
    const uint32_t plain = pick(0, 1);
    return sample.op == SpvOpImageSampleProjImplicitLod ? out_.value(SpvOpFDiv, point_, {plain, pick(2, 2)}) : plain;
  }

  uint32_t sizeOf(uint32_t sampledImage) {
    constexpr size_t kArrayed = 4;
    const uint32_t imageType = types_.typeOf(sampledImage)[1];
    const uint32_t sizeType =
        out_.module.type(SpvOpTypeVector, {out_.word, types_.definitionOf(imageType)[kArrayed] ? 3U : 2U});
    const uint32_t image = out_.value(SpvOpImage, imageType, {sampledImage});
    return out_.pack(out_.unpack(out_.value(SpvOpImageQuerySizeLod, sizeType, {image, number(0)})));
  }

  void count(uint32_t coordinates, uint32_t size, Emitter::Address counts) {
    const uint32_t texels = out_.value(SpvOpConvertUToF, point_, {size});
    // The slack is for rounding, where the ratio is exact.
    const uint32_t squared = out_.value(SpvOpConvertUToF, real_, {number(kMinifiedRatio * kMinifiedRatio * 255)});
    const uint32_t least = out_.value(SpvOpFDiv, real_, {squared, out_.value(SpvOpConvertUToF, real_, {number(256)})});
    const auto isLong = [&](SpvOp derivative) {
      const uint32_t step = out_.value(SpvOpFMul, point_, {out_.value(derivative, point_, {coordinates}), texels});
      return out_.value(SpvOpFOrdGreaterThanEqual, out_.truth, {out_.value(SpvOpDot, real_, {step, step}), least});
    };
    const uint32_t minified = out_.value(SpvOpLogicalOr, out_.truth, {isLong(SpvOpDPdx), isLong(SpvOpDPdy)});
    const uint32_t offset =
        out_.value(SpvOpSelect, out_.word,
                   {minified, number(offsetof(SampleCounts, minified)), number(offsetof(SampleCounts, others))});
    out_.addToLong(out_.add(counts, {offset, number(0)}), number(1));
  }

  const uint32_t real_ = out_.module.type(SpvOpTypeFloat, {32});
  const uint32_t point_ = out_.module.type(SpvOpTypeVector, {real_, 2});
};

}  // namespace

void probeMinification(Module& module, const std::map<size_t, uint64_t>& countsByPlace) {
  MinificationProbe(module).apply(countsByPlace);
}

}  // namespace vkscope::spirv
