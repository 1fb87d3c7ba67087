#include "replay/api/json.h"

#include <doctest/doctest.h>

#include <cmath>

namespace vkscope::api {
namespace {

template <class Call>
std::string print(const Call& call) {
  return toJson(Record::of(call), [](Id id) { return "object" + std::to_string(id); });
}

TEST_CASE("numbers keep their sign, and floats their shortest form") {
  CHECK(
      print(CmdDrawIndexed{handleOf<VkCommandBuffer>(7), 36, 1, 0, -4, 0}) ==
      R"({"commandBuffer":"object7","indexCount":36,"instanceCount":1,"firstIndex":0,"vertexOffset":-4,"firstInstance":0})");
  const std::array<float, 4> constants{0.1F, 2, NAN, -INFINITY};
  CHECK(print(CmdSetBlendConstants{nullptr, constants.data()}) ==
        R"({"commandBuffer":null,"blendConstants":[0.1,2,"nan","-inf"]})");
}

TEST_CASE("an integer that a double cannot hold is given as its digits") {
  CHECK(
      print(CmdFillBuffer{nullptr, nullptr, (uint64_t{1} << 53U) - 1, VK_WHOLE_SIZE, 0}) ==
      R"({"commandBuffer":null,"dstBuffer":null,"dstOffset":9007199254740991,"size":"18446744073709551615","data":0})");
}

TEST_CASE("flags are named, and untyped bytes are hexadecimal") {
  const uint16_t bytes = 0xBEEF;
  CHECK(
      print(
          CmdPushConstants{nullptr, nullptr, VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_COMPUTE_BIT, 0, 2, &bytes}) ==
      R"({"commandBuffer":null,"layout":null,"stageFlags":"VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_COMPUTE_BIT","offset":0,"size":2,"pValues":"efbe"})");
}

TEST_CASE("a chain is one flat array") {
  const VkExportSemaphoreCreateInfo second{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO};
  const VkSemaphoreTypeCreateInfo first{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, &second,
                                        VK_SEMAPHORE_TYPE_TIMELINE, 3};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &first};
  CHECK(
      print(CreateSemaphore{.pCreateInfo = &info}).c_str() ==
      doctest::Contains(
          R"("pNext":[{"sType":"VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO","semaphoreType":"VK_SEMAPHORE_TYPE_TIMELINE","initialValue":3},{"sType":"VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO","handleTypes":"0"}])"));
}

}  // namespace
}  // namespace vkscope::api
