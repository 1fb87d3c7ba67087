#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {
namespace {

// Each input under findings/ once crashed, never ended or was wrongly taken. These are refused; the rest are read.
const std::map<std::string, std::string> kRefusals{
    {"model/check-whose-blocks-wrap", "the contents of buffer10 do not fit it"},
    {"model/ranges-whose-sum-wraps", "the contents of buffer10 do not fit it"},
};

TEST_CASE("every input that once failed is now read, or refused for its own reason") {
  size_t refused = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(VKSCOPE_FINDINGS)) {
    if (entry.is_directory()) continue;
    const std::string folder = entry.path().parent_path().filename();
    const std::string name = folder + "/" + entry.path().filename().string();
    INFO(name);
    const auto target = std::ranges::find(targets(), folder, &Target::name);
    REQUIRE(target != targets().end());
    const File file = File::openToRead(entry.path());
    Bytes input(file.size());
    file.readAt(0, input.data(), input.size());

    const std::string refusal = refusalOf([&] { target->run(input); });
    if (const auto expected = kRefusals.find(name); expected != kRefusals.end()) {
      CHECK_MESSAGE(refusal.find(expected->second) != std::string::npos, refusal);
      ++refused;
    } else {
      CHECK(refusal == "");
    }
  }
  CHECK(refused == kRefusals.size());
}

}  // namespace
}  // namespace vkscope::fuzz
