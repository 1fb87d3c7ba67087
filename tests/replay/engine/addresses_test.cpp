// Device addresses. lavapipe's are the host's pointers, so a replay, in another process, never has the capture's.

#include <bit>

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

Options withAddresses(const std::string& submits = "") {
  return {.submits = submits, .features = [](Features& features) {
            features.core.vertexPipelineStoresAndAtomics = VK_TRUE;
            features.vulkan12.bufferDeviceAddress = VK_TRUE;
          }};
}

std::string shader(const std::string& body) {
  return R"(
    #extension GL_EXT_buffer_reference2 : require
    #extension GL_EXT_buffer_reference_uvec2 : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Numbers { uint at[]; };)" +
         body;
}

const std::string kAddThroughAddresses = shader(R"(
  layout(local_size_x = 4) in;
  layout(push_constant) uniform Constants { Numbers from; Numbers to; };
  void main() { to.at[gl_GlobalInvocationID.x] += from.at[gl_GlobalInvocationID.x]; })");

TEST_CASE("an address is followed when it is pushed early, held as uvec2, or lies behind another") {
  Scene scene(withAddresses("2"));
  const Buffer last = scene.buffer("last", {.size = 12});
  scene.write(last, joined({wordsOfAddress(scene.addressOf(last)), {300}}));
  const Buffer middle = scene.bufferOf("middle", joined({wordsOfAddress(scene.addressOf(last)), {20}}));
  const Buffer first = scene.bufferOf("first", joined({{9, 9}, wordsOfAddress(scene.addressOf(middle)), {1}}));
  const Buffer sum = scene.bufferOf("sum", {0, 0});
  const VkDescriptorSetLayout layout = setLayout(scene, {});
  const Pipeline pipeline = computePipeline(scene, shader(R"(
    layout(local_size_x = 2) in;
    layout(buffer_reference, buffer_reference_align = 8) buffer Link { uvec2 next; uint value; };
    layout(push_constant) uniform Constants { uvec2 head; Numbers sum; };
    void main() {
      uvec2 link = head;
      for (; link != Link(link).next; link = Link(link).next) atomicAdd(sum.at[0], Link(link).value);
      sum.at[1] = Link(link).value;
    })"),
                                            layout);
  const Words constants = joined({wordsOfAddress(scene.addressOf(first) + 8), wordsOfAddress(scene.addressOf(sum))});
  for (int submit = 0; submit < 2; ++submit) {
    scene.barrier();
    vkCmdPushConstants(scene.commandBuffer(), pipeline.layout, VK_SHADER_STAGE_ALL, 0, 16, constants.data());
    pipeline.bind(scene.commandBuffer());
    vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
    scene.submit();
  }
  const Words expected{4 * 21, 300};
  CHECK(scene.read(sum) == expected);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("sum") == expected);
  CHECK(trace.checkReplay().warnings == Strings());
}

TEST_CASE("a matrix behind an address keeps its order, and a pointer may start outside its buffer") {
  Scene scene(withAddresses());
  Words floats;
  for (int i = 0; i < 16; ++i) floats.push_back(std::bit_cast<uint32_t>(float(i)));
  const Buffer matrix = scene.bufferOf("matrix", floats);
  const Buffer column = scene.bufferOf("column", Words(4));
  constexpr uint32_t kBefore = 1 << 20;
  scene.dispatch({shader(R"(
    layout(buffer_reference, row_major) buffer Matrix { mat4 m; };
    layout(push_constant) uniform Constants { Matrix matrix; Numbers column; uint skip; };
    void main() {
      vec4 second = matrix.m[1];
      for (int i = 0; i < 4; ++i) column.at[skip + i] = uint(second[i]);
    })"),
                  {},
                  joined({wordsOfAddress(scene.addressOf(matrix)),
                          wordsOfAddress(scene.addressOf(column) - (kBefore * sizeof(uint32_t))),
                          {kBefore}})});
  CHECK(scene.read(column) == Words{1, 5, 9, 13});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("column") == Words{1, 5, 9, 13});
  trace.checkReplay();
}

TEST_CASE("an address that is given again, to a later buffer, means each buffer in its time") {
  Scene scene(withAddresses());
  const Buffer total = scene.bufferOf("total", Words(4));
  const Placement place{scene.allocate(4096)};
  std::vector<VkDeviceAddress> addresses;
  for (const uint32_t step : {1, 10, 100}) {
    const Buffer part = scene.buffer(text("part {}", step), {.size = 16, .place = place});
    scene.write(part, sequence(4, step, step));
    addresses.push_back(scene.addressOf(part));
    scene.dispatch(
        {kAddThroughAddresses, {}, joined({wordsOfAddress(addresses.back()), wordsOfAddress(scene.addressOf(total))})});
    scene.submit();
    scene.destroy(part);
  }
  REQUIRE(addresses.front() == addresses.back());

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("total") == sequence(4, 111, 111));
  CHECK(trace.words("total", {.at = trace.paths(protocol::NodeKind::Dispatch).at(1)}) == sequence(4, 11, 11));
  trace.checkReplay();
  trace.checkSeeking({"total"});
}

TEST_CASE("seeking follows work that passes its results on by address, among many buffers") {
  Scene scene(withAddresses());
  std::vector<Buffer> chain;
  chain.reserve(20);
  for (uint32_t i = 0; i < 20; ++i) chain.push_back(scene.bufferOf(text("link {}", i), Words(4, i)));
  for (size_t i = 1; i < chain.size(); ++i)
    scene.beginLabel("step")
        .dispatch({kAddThroughAddresses,
                   {},
                   joined({wordsOfAddress(scene.addressOf(chain[i - 1])), wordsOfAddress(scene.addressOf(chain[i]))})})
        .endLabel();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("link 19") == Words(4, 19 * 20 / 2));
  trace.checkReplay();
  trace.checkSeeking({"link 7", "link 19"});
}

TEST_CASE("a draw finds its colour by address") {
  Scene scene(withAddresses("2"));
  const Image target = scene.colorImage("target");
  const Buffer palette = scene.bufferOf("palette", {kRed, kGreen});
  const Buffer links = scene.bufferOf("links", wordsOfAddress(scene.addressOf(palette)));
  scene.submit();
  scene.pass()
      .clear(target)
      .draw({.rect = kLeft,
             .fragment = shader(R"(
    layout(binding = 0) readonly buffer Links { Numbers palette;  };
    layout(location = 0) out vec4 color;
    void main() { color = unpackUnorm4x8( palette.at[1]); })"),
             .bindings = {storage(links)}})
      .store(target);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kBlack, {{kLeft, kGreen}}));
  CHECK(trace.checkReplay().warnings == Strings());
}

TEST_CASE("an address in no buffer is named, and neither crashes the replay nor passes it") {
  Scene scene(withAddresses());
  const Placement place{scene.allocate(4096)};
  const Buffer small = scene.buffer("small", {.size = 16, .place = place});
  const Buffer total = scene.bufferOf("total", Words(4));
  std::fill_n(scene.map(place), 1024, 7);
  const VkDeviceAddress stray = scene.addressOf(small) + 2048;
  scene.dispatch({kAddThroughAddresses, {}, joined({wordsOfAddress(stray), wordsOfAddress(scene.addressOf(total))})});

  const protocol::Verification found = scene.captureAndOpen().call<protocol::VerifyReplay>();
  CHECK(found.verdict == protocol::Verdict::Mismatch);
  REQUIRE(found.warnings.size() == 1);
  CHECK(found.warnings[0].find(text("{:#x}", stray >> 4U)) != std::string::npos);
}

}  // namespace
}  // namespace vkscope::scenes
