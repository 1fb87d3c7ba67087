#include <doctest/doctest.h>

#include <fstream>

#include "replay/api/formats.h"
#include "replay/api/record.h"
#include "replay/base/error.h"

namespace vkscope::api {
namespace {

std::string between(const std::string& line, std::string_view before, char after) {
  const size_t start = line.find(before);
  if (start == std::string::npos) return "";
  return line.substr(start + before.size(), line.find(after, start + before.size()) - start - before.size());
}

Bytes bytesOfText(std::string_view lines) { return {lines.begin(), lines.end()}; }

TEST_CASE("the tables hold every call and structure that the C header has for core, KHR and EXT") {
  std::ifstream header(VULKAN_CORE_H);
  bool covered = false;
  size_t calls = 0;
  size_t structures = 0;
  for (std::string line; std::getline(header, line);) {
    const std::string defined = line.ends_with(" 1") ? between(line, "#define ", ' ') : "";
    if (defined.starts_with("VK_VERSION_1") || findExtension(defined))
      covered = defined.starts_with("VK_VERSION_") || defined.starts_with("VK_KHR_") || defined.starts_with("VK_EXT_");
    if (!covered) continue;
    if (const std::string call = between(line, "VKAPI_CALL ", '('); !call.empty()) {
      CHECK_MESSAGE(findCall(call), call);
      ++calls;
    }
    if (const std::string name = between(line, "typedef struct ", ' '); line.ends_with("{") && !name.empty()) {
      CHECK_MESSAGE(findType(name), name);
      ++structures;
    }
  }
  CHECK(calls > 400);
  CHECK(structures > 600);
}

TEST_CASE("a trace's own numbers for calls are read through its name table") {
  const Names names(
      bytesOfText("vkCmdDispatch\nvkCmdFromTheFuture vkCmdBeginRenderingKHR\nvkCmdWarpDrive\n77VkWarp\n"));
  CHECK(names.call(0) == CallId::CmdDispatch);
  CHECK(names.call(1) == CallId::CmdBeginRendering);
  CHECK_THROWS_WITH_AS(names.call(2), doctest::Contains("vkCmdWarpDrive"), Error);
  CHECK_THROWS_WITH_AS(names.refuseStructure(VkStructureType(77)), doctest::Contains("VkWarp"), Error);
  CHECK_THROWS_AS(names.call(3), Error);
}

TEST_CASE("packed sizes follow blocks, aspects and planes") {
  const auto sizeOf = [](VkFormat format, VkImageAspectFlags aspect) {
    return packedSize(formatOfAspect(format, aspect), {10, 6, 1});
  };
  CHECK(sizeOf(VK_FORMAT_R16G16B16A16_SFLOAT, VK_IMAGE_ASPECT_COLOR_BIT) == 60 * 8);
  CHECK(sizeOf(VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_IMAGE_ASPECT_COLOR_BIT) == 3 * 2 * 8);
  CHECK(sizeOf(VK_FORMAT_D24_UNORM_S8_UINT, VK_IMAGE_ASPECT_DEPTH_BIT) == 60 * 4);
  CHECK(sizeOf(VK_FORMAT_D32_SFLOAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT) == 60);
  CHECK(sizeOf(VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, VK_IMAGE_ASPECT_PLANE_1_BIT) == 60 * 2);
}

}  // namespace
}  // namespace vkscope::api
