// Finds which of an invocation's reads one of its writes depends on: a backward slice of the run, number by number.
#pragma once

#include <set>

#include "replay/spirv/dependences.h"
#include "replay/spirv/step_sites.h"
#include "replay/spirv/store_watch.h"

namespace vkscope::spirv {

struct BoundAt {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;

  auto operator<=>(const BoundAt&) const = default;
};

// How a shader asked for a texel.
struct TexelRequest {
  SpvDim dim = SpvDim2D;
  bool arrayed = false;
  bool sampled = false;  // Through a sampler.
  bool gathers = false;  // It then takes one channel of four texels.
  bool compares = false;
  std::vector<double> coordinates;  // After projection.
  std::vector<double> offset;
  std::optional<double> lod;
  uint32_t sample = 0;
  std::optional<BoundAt> sampler;

  auto operator<=>(const TexelRequest&) const = default;
};

struct SliceInput {
  enum class Kind : uint8_t { Bytes, Address, Texel, PushConstant, StageInput, BuiltIn, Shared, Other };

  Kind kind = Kind::Other;
  Influence influence = Influence::Value;
  size_t instruction = 0;
  std::string name;
  Scalar scalar = Scalar::Uint32;
  std::vector<Number> numbers;  // Empty when they could not be logged.
  std::optional<BoundAt> descriptor;
  uint64_t start = 0;  // As for a WatchedPlace.
  uint32_t size = 0;
  std::optional<uint32_t> location;  // Of a stage input.
  bool isFlat = false;
  TexelRequest texel;
  uint32_t channels = 0;  // Of the texel that the shader got, or of the location: a bit for each that counts.
};

struct SliceTarget {
  WatchedPlace place;                // With no kind, an output of the stage.
  std::optional<uint32_t> location;  // With none, a fragment's depth or a vertex's position.
  uint32_t channels = 0xf;           // Of a texel or an output.
};

struct Slice {
  // The last that the invocation made to the target.
  struct Write {
    size_t instruction = 0;
    std::string name;
    Scalar scalar = Scalar::Uint32;
    std::vector<Number> numbers;  // Empty for a structure, and for an atomic.
  };

  std::vector<Write> writes;                         // In order.
  std::vector<std::pair<uint64_t, uint32_t>> bytes;  // Each start and size that they cover.
  std::vector<SliceInput> inputs;                    // The most direct first, then in the order of the run.
  std::set<std::string> doubts;                      // Why inputs may be missing.
};

// The sites must be this module's, for StepSites::Purpose::Flow, and the words one run's.
Slice sliceRun(const Module& module, const StepSites& sites, const Specialisation& specialisation,
               std::span<const uint32_t> words, const SliceTarget& target);

}  // namespace vkscope::spirv
