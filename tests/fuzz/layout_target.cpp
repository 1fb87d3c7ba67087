// The input is a buffer's layout as a user types it. Its length chooses the packing.

#include <array>

#include "plugins/inspector/buffers/typed_layout.h"
#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {

void readLayout(ByteSpan input) {
  constexpr size_t kFieldsRead = 64;
  const std::array<std::optional<std::string>, 4> packings{std::nullopt, "std140", std::nullopt, "scalar"};
  const plugins::buffers::ValueLayout layout = plugins::buffers::layOut(
      {reinterpret_cast<const char*>(input.data()), input.size()}, packings.at(input.size() % packings.size()));
  expect(layout.types->at(layout.type).size <= spirv::kLargestType, "no layout is larger than the largest type");
  for (const spirv::Field& field : spirv::fieldsOf(*layout.types, layout.type, "", UINT64_MAX, kFieldsRead))
    spirv::numbersOf(*layout.types, field, input);
}

}  // namespace vkscope::fuzz
