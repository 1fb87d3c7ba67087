// The rule missing-mips on a device, and the minification probe that it counts with.
#include <set>

#include "plugins/sdk/session.h"
#include "replay/engine/worker.h"
#include "tests/plugins/insights/found.h"
#include "tests/scenes/own_worker.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

constexpr uint32_t kLarge = 256;
constexpr const char* kRule = "missing-mips";

// `at(n)` moves by n texels from one pixel to the next.
std::string shaderOf(const std::string& color) {
  return R"(
    layout(binding = 0) uniform sampler2D picture;
    layout(location = 0) out vec4 color;
    vec2 at(float texels) { return gl_FragCoord.xy * texels / 256; }
    vec4 through(sampler2D given, vec2 uv) { return texture(given, uv); }
    void main() { color = )" +
         color + "; }";
}

Draw drawOf(const Image& image, const std::string& color = "texture(picture, at(8))", Rect rect = {0, 0, 0, 0}) {
  return {.rect = rect, .fragment = shaderOf(color), .bindings = {sampled(image)}};
}

// Its sampler is linear, and repeats.
struct Gallery : Scene {
  Gallery() {
    shared("sampler", [&] {
      return create(vkCreateSampler, vkDestroySampler,
                    {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .minFilter = VK_FILTER_LINEAR});
    });
  }

  Image picture(const std::string& name, ImageSpec spec = {}) {
    spec.extent = {kLarge, kLarge, 1};
    const Image made = image(name, spec);
    copy(texels, made);
    return made;
  }

  const Buffer texels = bufferOf("", sequence(size_t{kLarge} * kLarge));
};

TEST_CASE("missing-mips: a tiled texture is found at the draw that minifies it, and its near misses are not") {
  Gallery scene;
  const Image target = scene.colorImage("target", {.extent = {128, 128, 1}});
  const Image tiled = scene.picture("tiled");
  const Image same = scene.picture("one to one");
  const Image magnified = scene.picture("magnified");
  const Image nearly = scene.picture("under two levels");
  const Image withMips = scene.picture("with mips", {.mips = 2});
  // All have one pipeline, whose scale is the draw's colour, in quarters.
  const auto scaled = [](const Image& image, float texels, Rect rect) {
    return Draw{
        .rect = rect,
        .color = static_cast<Color>(texels * 4) * 0x01010101U,
        .fragment = "layout(location = 0) flat in vec4 scale;" + shaderOf("texture(picture, at(scale.x * 255 / 4))"),
        .bindings = {sampled(image)}};
  };
  const Rect odd{1, 1, 15, 15};
  scene.pass("show")
      .clear(target)
      .draw(scaled(same, 1, odd))
      .draw(scaled(tiled, 1, {1, 1, 15, 5}))
      .draw(scaled(tiled, 40, odd))
      .draw(scaled(magnified, 0.25F, odd))
      .draw(scaled(nearly, 3.75F, odd))
      .draw(scaled(withMips, 40, odd))
      .store(target);
  Trace trace = scene.captureAndOpen();

  CHECK(found(trace, kRule).empty());
  const protocol::Insight insight = only(foundOnDevice(trace, kRule));
  CHECK(insight.resource == "tiled");
  CHECK(insight.node == trace.paths(NodeKind::Draw).at(2));
  // Odd edges and the diagonal both have helper invocations.
  checkSays(insight, "75% of the samples counted (225 of 300)");
}

TEST_CASE("missing-mips: counts silence a wrong guess from sizes, unless some samples cannot be counted") {
  Gallery scene;
  const Image target = scene.colorImage("target");
  const Image atlas = scene.picture("atlas");
  scene.pass("atlas").clear(target).draw(drawOf(atlas, "texture(picture, at(1))")).store(target);
  Strings left;
  SUBCASE("all are counted") {}
  SUBCASE("some are explicit") {
    const Draw mixed = drawOf(atlas, "texture(picture, at(1)) + textureLod(picture, at(16), 0)");
    scene.pass("mixed").load(target).draw(mixed).store(target);
    left = {"atlas"};
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight guess = only(found(trace, kRule));
  Strings kept;
  for (const protocol::Insight& each : foundOnDevice(trace, kRule)) {
    kept.push_back(each.resource.value_or(""));
    CHECK(each.message == guess.message);
  }
  CHECK(kept == left);
}

TEST_CASE("the minification probe counts what it can tell, is valid, and leaves the outputs as they were") {
  struct Case {
    std::string color;
    uint64_t samples;
    uint64_t minified;
    bool complete = true;
  };
  const std::vector<Case> cases{
      {"texture(picture, at(4))", 16, 16},
      {"texture(picture, at(1), 3.0)", 16, 0},
      {"texture(picture, at(1) * vec2(1, 8))", 16, 16},
      {"textureProj(picture, vec4(at(8), 1, 8))", 16, 0},
      {"textureProj(picture, vec3(at(1), 0.125))", 16, 16},
      {"through(picture, at(8)) + through(picture, at(2))", 32, 16},
      {"textureLod(picture, at(8), 0)", 0, 0, false},
  };
  Gallery scene;
  const Image target = scene.colorImage("target");
  std::vector<Draw> draws;
  draws.reserve(cases.size());
  for (uint32_t i = 0; i < cases.size(); ++i)
    draws.push_back(drawOf(scene.picture(text("{}", i)), cases[i].color, {i % 4 * 4, i / 4 * 4, 4, 4}));
  Pass& pass = scene.pass("show").clear(target);
  for (const Draw& draw : draws) pass.draw(draw);
  pass.store(target);

  plugins::Session session("trace", File::openToRead(scene.capture()), "");
  const model::Model& model = session.model();
  std::map<std::string, api::Id> ids;
  for (const model::Resource& each : model.resources()) ids[model.debugName(each.id)] = each.id;
  engine::Plan plan{.readBacks = {{ids.at("target"), {VK_IMAGE_ASPECT_COLOR_BIT}}}};
  // The validation layer gives every rewritten module to spirv-val.
  engine::Worker worker(&model, {.validate = true});
  const Words plain = wordsOf(worker.run(plan, {}).contents.at(0));
  for (size_t i = 0; i < cases.size(); ++i) plan.minification.push_back(ids.at(text("{}", i)));
  const engine::PlanResult result = worker.run(plan, {});

  CHECK(std::set(plain.begin(), plain.end()).size() > 16);
  CHECK(wordsOf(result.contents.at(0)) == plain);
  REQUIRE(result.minification.size() == cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i].color);
    CHECK(result.minification[i].samples == cases[i].samples);
    CHECK(result.minification[i].minified == cases[i].minified);
    CHECK(result.minification[i].complete == cases[i].complete);
  }
  const engine::Verification verification = worker.verify({});
  checkNoValidationError(verification);
}

TEST_CASE("missing-mips: a sample that may be of either of two textures is laid to neither") {
  Gallery scene;
  const Image target = scene.colorImage("target", {.extent = {128, 128, 1}});
  const Draw both{.fragment = "layout(binding = 1) uniform sampler2D other;" +
                              shaderOf("through(picture, at(1)) + through(other, at(8))"),
                  .bindings = {sampled(scene.picture("one to one")), sampled(scene.picture("minified"))}};
  scene.pass("show").clear(target).draw(both).store(target);
  Trace trace = scene.captureAndOpen();

  CHECK(foundOnDevice(trace, kRule).empty());
}

}  // namespace
}  // namespace vkscope::scenes
