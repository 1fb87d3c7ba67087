// Makes a fragment shader log each of its invocations: where it came from, whether it discarded, and what it gave.
#pragma once

#include <array>
#include <compare>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

struct LoggedFragment {
  enum class Numbers : uint32_t { Float, Signed, Unsigned };  // NOLINT(performance-enum-size): a shader's uint.

  uint32_t primitive;
  uint32_t frontFacing;
  uint32_t testsEarly;
  float x, y, z;
  float slopeX, slopeY;  // Of z.
  // The rest stays zero for one that discards.
  uint32_t kept;
  uint32_t replacesDepth;
  float depth;
  uint32_t samplesDropped;  // By its own sample mask.
  Numbers numbers;
  uint32_t channels;  // A bit for each one of `output` that the shader declares.
  std::array<uint32_t, 4> output;
};

// The shader reads the first two, and the rest starts as zeros.
struct FragmentLog {
  static constexpr uint32_t kCapacity = 64;

  uint32_t layer;
  uint32_t sample;
  uint32_t count;  // It goes on past the capacity.
  std::array<LoggedFragment, kCapacity> fragments;
};

struct FragmentProbe {
  enum class Layers : uint8_t { One, ByShader, ByView };

  uint64_t log = 0;                  // Its address.
  std::optional<uint32_t> location;  // Of the output to log.
  Layers layers = Layers::One;
  bool multisampled = false;
  bool primitives = false;  // It needs the feature geometryShader, as does `Layers::ByShader`.

  auto operator<=>(const FragmentProbe&) const = default;
};

// Logs every invocation that covers the log's layer and sample, so a scissor must choose the pixel. Helper invocations
// log nothing, since their stores have no effect. Other stages are left alone.
void probeFragments(Module& module, const FragmentProbe& probe);

}  // namespace vkscope::spirv
