// A driver that fails in a replay costs one request.

#include "tests/layer/gpu_like.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("a worker that crashes, hangs or loses the device names the submit, and the next request works") {
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  for (int i = 0; i < 3; ++i) {
    scene.dispatch({kAccumulateShader, {storage(totals)}, {5}});
    scene.submit();
  }
  const std::string path = scene.capture();

  for (const auto& [variable, words] : {std::pair("VKSCOPE_TEST_CRASH_AT", "the replay worker"),
                                        std::pair("VKSCOPE_TEST_LOSE_AT", "VK_ERROR_DEVICE_LOST"),
                                        std::pair("VKSCOPE_TEST_HANG_AT", "VKSCOPE_HANG_SECONDS")}) {
    test::Environment settings{{variable, "3"}};
    if (std::string_view(words) == "VKSCOPE_HANG_SECONDS") settings[words] = "8";
    Trace trace(path, {}, settings);
    const std::string message = trace.refusal<protocol::VerifyReplay>({});
    CAPTURE(message);
    CHECK(message.find(words) != std::string::npos);
    CHECK(message.find("submit3") != std::string::npos);
    CHECK(trace.words("totals", {.at = "submit2"}) == Words(16, 10));
  }
}

}  // namespace
}  // namespace vkscope::scenes
