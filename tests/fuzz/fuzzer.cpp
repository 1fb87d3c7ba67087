// What libFuzzer calls. VKSCOPE_FUZZ_TARGET names the target.

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/mutators.h"
#include "tests/fuzz/targets.h"

namespace {

const vkscope::fuzz::Target& chosenTarget() {
  static const vkscope::fuzz::Target& chosen = []() -> const vkscope::fuzz::Target& {
    const char* name = std::getenv("VKSCOPE_FUZZ_TARGET");
    for (const vkscope::fuzz::Target& target : vkscope::fuzz::targets())
      if (name && target.name == name) return target;
    std::fputs("Set VKSCOPE_FUZZ_TARGET to the name of a target, or use ./dev fuzz.\n", stderr);
    std::_Exit(2);
  }();
  return chosen;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  vkscope::fuzz::refusalOf([&] { chosenTarget().run({data, size}); });
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  namespace fuzz = vkscope::fuzz;
  const auto run = chosenTarget().run;
  if (run != fuzz::buildModel && run != fuzz::readShader) return LLVMFuzzerMutate(data, size, most);
  fuzz::Dice dice(seed);
  const vkscope::Bytes changed =
      (run == fuzz::buildModel ? fuzz::mutateRecords : fuzz::mutateShader)({data, size}, most, dice);
  std::ranges::copy(changed, data);
  return changed.size();
}

#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
