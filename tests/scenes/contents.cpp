#include "tests/scenes/contents.h"

#include <algorithm>

#include "replay/base/text.h"

namespace vkscope::scenes {

std::array<float, 4> channelsOf(Color color) {
  std::array<float, 4> channels{};
  for (size_t index = 0; index < channels.size(); ++index)
    channels[index] = static_cast<float>(color >> (8 * index) & 0xff) / 255;
  return channels;
}

Words painted(uint32_t background, const std::vector<Patch>& patches) {
  Words texels(size_t{kSide} * kSide, background);
  for (const auto& [rect, texel] : patches)
    for (uint32_t y = rect.y; y < rect.y + rect.height; ++y)
      for (uint32_t x = rect.x; x < rect.x + rect.width; ++x) texels.at(y * kSide + x) = texel;
  return texels;
}

Words sequence(size_t count, uint32_t first, uint32_t step) {
  Words words(count);
  for (uint32_t index = 0; index < count; ++index) words[index] = first + index * step;
  return words;
}

Words joined(const std::vector<Words>& parts) {
  Words words;
  for (const Words& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

Words wordsOf(ByteSpan bytes) {
  REQUIRE(bytes.size() % sizeof(uint32_t) == 0);
  Words words(bytes.size() / sizeof(uint32_t));
  std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(words.data()));
  return words;
}

Words wordsOfFloats(const std::vector<float>& numbers) { return wordsOf(bytesOf(numbers.data(), numbers.size())); }

Words wordsOfAddress(uint64_t address) { return {uint32_t(address), uint32_t(address >> 32U)}; }

doctest::String describeRuns(const Words& words) {
  constexpr size_t kLongest = 600;
  std::string runs;
  auto run = words.begin();
  while (run != words.end() && runs.size() < kLongest) {
    const auto end = std::find_if(run, words.end(), [&](uint32_t word) { return word != *run; });
    runs += text("{}{}{:#x}", runs.empty() ? "" : ", ", end - run > 1 ? text("{} x ", end - run) : "", *run);
    run = end;
  }
  return text("[{}{}]", runs, run == words.end() ? "" : text(" and {} more", words.end() - run)).c_str();
}

}  // namespace vkscope::scenes
