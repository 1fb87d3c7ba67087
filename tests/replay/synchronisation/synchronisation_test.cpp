// Hazards against Khronos synchronisation validation, and the order edges and barriers' credits of small scenes.
#include <random>

#include "replay/base/text.h"
#include "tests/replay/synchronisation/program.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using model::ConflictKind;
using Doubt = model::Hazard::Doubt;
using Missing = model::Hazard::Missing;
using By = Sync::By;
using P = Program&;

constexpr auto kRaw = ConflictKind::ReadAfterWrite;
constexpr auto kWar = ConflictKind::WriteAfterRead;
constexpr auto kWaw = ConflictKind::WriteAfterWrite;
constexpr VkPipelineStageFlags kTransfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkPipelineStageFlags kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags kOutput = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr VkPipelineStageFlags kFragment = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
constexpr Masks kTransferWrite{kTransfer, VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr Masks kTransferRead{kTransfer, VK_ACCESS_TRANSFER_READ_BIT};
constexpr Masks kShaderWrite{kCompute, VK_ACCESS_SHADER_WRITE_BIT};
constexpr Masks kShaderRead{kCompute, VK_ACCESS_SHADER_READ_BIT};
constexpr Masks kColorWrite{kOutput, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
constexpr Masks kColorBoth{kOutput, VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
constexpr Masks kEverything{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
constexpr uint32_t kExternal = VK_SUBPASS_EXTERNAL;
constexpr VkImageLayout kUndefined = VK_IMAGE_LAYOUT_UNDEFINED;
constexpr VkAttachmentLoadOp kLoad = VK_ATTACHMENT_LOAD_OP_LOAD;

// Older layers see less: nothing across submits, for one.
constexpr bool kLayerIsRecent = VK_HEADER_VERSION_COMPLETE >= VK_MAKE_API_VERSION(0, 1, 4, 328);

// The layer does not follow ownership, keeps quiet about two shaders' writes, and lets rasterization order reach from
// one render pass into the next, though the specification confines it to a subpass.
bool layerIgnores(const model::Hazard& hazard) {
  using Role = model::Operation::Role;
  return hazard.missing == Missing::Ownership ||
         (hazard.first.mask & hazard.second.mask & VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT) ||
         (hazard.first.role == Role::StoreOp && hazard.second.role == Role::LoadOp);
}

struct Case {
  const char* name;
  Recipe recipe;
  std::optional<ConflictKind> kind;  // Of the first hazard.
  Missing missing = Missing::Execution;
  Doubt doubt = Doubt::None;
};

void check(const std::vector<Case>& cases, bool severalQueues = false) {
  std::vector<Recipe> recipes;
  recipes.reserve(cases.size());
  for (const Case& each : cases) recipes.push_back(each.recipe);
  const std::vector<Verdict> verdicts = judge(recipes, severalQueues);
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& expected = cases[i];
    const Verdict& verdict = verdicts[i];
    INFO(text("{}\n{}", expected.name, verdict.messages));
    CHECK(verdict.hazards.empty() == !expected.kind);
    if (kLayerIsRecent && std::ranges::none_of(verdict.hazards, layerIgnores))
      CHECK((verdict.validation.empty() ? std::nullopt : std::optional(verdict.validation[0])) == expected.kind);
    if (verdict.hazards.empty()) continue;
    const model::Hazard& first = verdict.hazards[0];
    CHECK(first.kind == expected.kind);
    CHECK(first.missing == expected.missing);
    CHECK(first.doubt == expected.doubt);
  }
}

VkSubpassDependency dependency(uint32_t from, uint32_t to, Masks source, Masks destination) {
  const auto flags = [](uint64_t wide) { return static_cast<VkFlags>(wide); };
  return {from, to, flags(source.stages), flags(destination.stages), flags(source.access), flags(destination.access)};
}

Sync transition(Masks source, Masks destination) {
  return {.source = source, .destination = destination, .mip = 0, .from = kUndefined};
}

void await(P p, VkFence fence) {
  require(vkWaitForFences(p.scene().device(), 1, &fence, VK_TRUE, UINT64_MAX), "vkWaitForFences");
}

TEST_CASE("hazards agree with validation: barriers and events") {
  const Sync right{kTransferWrite, kShaderRead};
  const auto ranged = [](state::Range bytes) { return Sync{kTransferWrite, kShaderRead, By::Barrier2, bytes}; };
  const auto by = [](By means) { return Sync{kTransferWrite, kShaderRead, means}; };
  check({
      {"no barrier", [](P p) { p.fill().shaderRead(); }, kRaw},
      {"the barrier", [&](P p) { p.fill().sync(right).shaderRead(); }},
      {"the barrier too early", [&](P p) { p.sync(right).fill().shaderRead(); }, kRaw},
      {"other bytes", [](P p) { p.fill().shaderRead({64, 64}); }},
      {"two writes", [](P p) { p.fill().fill({60, 8}); }, kWaw},
      {"two dispatches", [](P p) { p.shaderWrite().shaderRead(); }, kRaw, Missing::Execution, Doubt::Extent},
      {"part of a descriptor", [](P p) { p.fill({0, 8}).shaderRead(); }, kRaw, Missing::Execution, Doubt::Extent},
      {"write after read", [](P p) { p.shaderRead().fill(); }, kWar},
      {"execution alone, after a read", [](P p) { p.shaderRead().sync({{kCompute}, {kTransfer}}).fill(); }},
      {"wrong source stage", [](P p) { p.fill().sync({kShaderWrite, kShaderRead}).shaderRead(); }, kRaw},
      {"wrong destination stage", [](P p) { p.fill().sync({kTransferWrite, kTransferRead}).shaderRead(); }, kRaw},
      {"wrong source access", [](P p) { p.fill().sync({kTransferRead, kShaderRead}).shaderRead(); }, kRaw,
       Missing::Availability},
      {"wrong destination access", [](P p) { p.fill().sync({kTransferWrite, kShaderWrite}).shaderRead(); }, kRaw,
       Missing::Visibility},
      {"the range", [&](P p) { p.fill().sync(ranged({0, 64})).shaderRead(); }},
      {"half the range", [&](P p) { p.fill().sync(ranged({0, 32})).shaderRead(); }, kRaw, Missing::Availability},
      {"the stage of a blit for a fill",
       [](P p) {
         p.fill().sync({{VK_PIPELINE_STAGE_2_BLIT_BIT, kTransferWrite.access}, kShaderRead, By::Barrier2}).shaderRead();
       },
       kRaw},
      {"a chain",
       [](P p) { p.fill().sync({kTransferWrite, {kFragment}}).sync({{kOutput}, kShaderRead}).shaderRead(); }},
      {"a broken chain",
       [](P p) { p.fill().sync({kTransferWrite, {kOutput}}).sync({{kFragment}, kShaderRead}).shaderRead(); }, kRaw},
      {"a chain backwards",
       [](P p) { p.fill().sync({{kOutput}, kShaderRead}).sync({kTransferWrite, {kOutput}}).shaderRead(); }, kRaw},
      {"an event", [&](P p) { p.fill().sync(by(By::Event)).shaderRead(); }},
      {"an event of the second version", [&](P p) { p.fill().sync(by(By::Event2)).shaderRead(); }},
      {"a write after the event is set", [&](P p) { p.sync(by(By::Event), [&] { p.fill(); }).shaderRead(); }, kRaw},
      {"a read before the wait", [&](P p) { p.fill().sync(by(By::Event2), [&] { p.shaderRead(); }); }, kRaw},
      {"aliased bytes", [](P p) { p.fillAlias({0, 64}).copyOut({128, 64}); }, kRaw},
      {"beside aliased bytes", [](P p) { p.fillAlias({0, 64}).copyOut({0, 128}); }},
  });
}

TEST_CASE("hazards agree with validation: images, transitions and render passes") {
  const auto in = [](Masks source, Masks destination, uint32_t subpass = 0) {
    return std::vector{dependency(kExternal, subpass, source, destination)};
  };
  const std::vector out{dependency(0, kExternal, kColorWrite, kTransferRead)};
  check({
      {"one mip", [](P p) { p.clear(1).download(1); }, kRaw},
      {"two mips", [](P p) { p.clear(1).download(0); }},
      {"a barrier on the other mip",
       [](P p) { p.clear().sync({.source = kTransferWrite, .destination = kTransferRead, .mip = 1}).download(); }, kRaw,
       Missing::Availability},
      {"regions apart", [](P p) { p.upload(kLeft).upload(kRight); }},
      {"regions that meet", [](P p) { p.upload(kLeft).upload(kRight).upload({0, 0, 2, 2}); }, kWaw},
      {"a transition", [](P p) { p.clear().sync(transition(kTransferWrite, kTransferRead)).download(); }},
      {"a transition during a write", [](P p) { p.clear().sync(transition({}, kTransferRead)).download(); }, kWaw},
      {"a transition during a read", [](P p) { p.download().sync(transition({}, kTransferWrite)).clear(); }, kWar},
      {"a read during a transition", [](P p) { p.sync(transition({}, kShaderRead)).download(); }, kRaw},
      {"two transitions", [](P p) { p.sync(transition({}, {})).sync(transition({}, kTransferWrite)).clear(); }},
      {"a load with no dependency", [](P p) { p.clear().render({kLoad}); }, kRaw},
      {"a dependency into the pass",
       [&](P p) { p.clear().render({.load = kLoad, .dependencies = in(kTransferWrite, kColorBoth)}); }},
      {"a dependency into another subpass",
       [&](P p) { p.clear().render({.load = kLoad, .dependencies = in(kTransferWrite, kColorBoth), .subpasses = 2}); },
       kRaw},
      {"a chain through a subpass",
       [](P p) {
         p.clear().render({.load = kLoad,
                           .dependencies = {dependency(kExternal, 0, kTransferWrite, {kFragment}),
                                            dependency(0, 1, {kFragment}, kColorBoth)},
                           .subpasses = 2});
       }},
      {"the implicit dependency alone", [](P p) { p.render({.initial = kUndefined}); }},
      {"the implicit dependency waits for nothing", [](P p) { p.download().render({.initial = kUndefined}); }, kWar},
      {"an explicit one replaces it",
       [&](P p) { p.render({.initial = kUndefined, .dependencies = in({kOutput}, {kOutput})}); }, kWaw,
       Missing::Visibility},
      {"a store with no dependency", [](P p) { p.render({}).download(); }, kRaw},
      {"a dependency out of the pass", [&](P p) { p.render({.dependencies = out}).download(); }},
      {"a dependency out of another subpass", [&](P p) { p.render({.dependencies = out, .subpasses = 2}).download(); },
       kRaw},
      {"a final transition, then a barrier",
       [](P p) {
         Sync back = transition(kEverything, kTransferRead);
         back.from = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
         p.render({.final = back.from}).sync(back).download();
       }},
      {"dynamic rendering", [](P p) { p.renderDynamic(kLoad).renderDynamic(kLoad); }, kRaw},
      {"dynamic rendering and a barrier",
       [](P p) { p.renderDynamic(kLoad).sync({kColorWrite, kColorBoth}).renderDynamic(kLoad); }},
  });
}

TEST_CASE("hazards agree with validation: submits, queues and the host") {
  const auto across = [](P p, SemaphoreValue signal, SemaphoreValue wait, VkPipelineStageFlags stages) {
    p.fill().submit({.signal = signal});
    p.scene().useQueue(kGraphicsFamily, 1);
    p.copyOut().submit({.wait = wait}, stages);
  };
  const auto binary = [&](P p, VkPipelineStageFlags stages) {
    VkSemaphore semaphore = p.scene().semaphore();
    across(p, {semaphore}, {semaphore}, stages);
  };
  const auto timeline = [&](P p, uint64_t value) {
    VkSemaphore semaphore = p.scene().timeline();
    p.submit({.signal = {semaphore, 1}});
    across(p, {semaphore, 2}, {semaphore, value}, kTransfer);
  };
  const auto families = [](P p, bool transfers) {
    VkSemaphore semaphore = p.scene().semaphore();
    p.fill();
    if (transfers) p.transferOwner(kGraphicsFamily, kComputeFamily);
    p.submit({.signal = {semaphore}}).scene().useQueue(kComputeFamily);
    if (transfers) p.transferOwner(kGraphicsFamily, kComputeFamily);
    p.copyOut().submit({.wait = {semaphore}});
  };
  const auto fenced = [](P p, bool inTime) {
    VkFence fence = p.scene().fence();
    p.fill().submit({.fence = fence});
    if (inTime) await(p, fence);
    p.copyOut().submit();
    await(p, fence);
  };
  check(
      {
          {"two submits", [](P p) { p.fill().submit().copyOut(); }, kRaw},
          {"a barrier in the second", [](P p) { p.fill().submit().sync({kTransferWrite, kTransferRead}).copyOut(); }},
          {"two queues", [&](P p) { across(p, {}, {}, kTransfer); }, kRaw, Missing::Semaphore},
          {"a semaphore", [&](P p) { binary(p, kTransfer); }},
          {"a semaphore at another stage", [&](P p) { binary(p, kCompute); }, kRaw, Missing::Semaphore},
          {"a timeline", [&](P p) { timeline(p, 2); }},
          {"an earlier value", [&](P p) { timeline(p, 1); }, kRaw, Missing::Semaphore, Doubt::Polled},
          {"a fence", [&](P p) { fenced(p, true); }},
          {"a fence too late", [&](P p) { fenced(p, false); }, kRaw},
          {"a fence that may be polled", [](P p) { p.fill().submit({.fence = p.scene().fence()}).copyOut(); }, kRaw,
           Missing::Execution, Doubt::Polled},
          {"an idle queue", [](P p) { p.fill().submit().scene().waitIdle(), p.copyOut(); }},
          {"a transfer of ownership", [&](P p) { families(p, true); }},
          {"none", [&](P p) { families(p, false); }, kRaw, Missing::Ownership},
      },
      true);
}

// Two or three accesses, with up to two barriers before each, which are right more often than chance would have it.
void randomProgram(P p, uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](size_t count) { return static_cast<uint32_t>(random() % count); };
  const std::array masks{kTransferWrite, kTransferRead,    kShaderWrite,    kShaderRead,    kColorBoth,
                         kEverything,    Masks{kTransfer}, Masks{kCompute}, Masks{kOutput}, Masks{kFragment}};
  const bool image = below(2);
  const auto bytes = [&] { return state::Range{below(4) ? 0U : 64U, below(2) ? 64U : 128U}; };
  const auto mip = [&] { return below(5) ? 0U : 1U; };
  const std::array<std::pair<Masks, std::function<void()>>, 8> accesses{{
      {kTransferWrite, [&] { p.fill(bytes()); }},
      {kTransferRead, [&] { p.copyOut(bytes()); }},
      {kShaderWrite, [&] { p.shaderWrite(bytes()); }},
      {kShaderRead, [&] { p.shaderRead(bytes()); }},
      {kTransferWrite, [&] { p.clear(mip()); }},
      {kTransferRead, [&] { p.download(mip()); }},
      {kColorBoth, [&] { p.renderDynamic(kLoad); }},
      {kColorBoth, [&] { p.render({}); }},
  }};
  std::optional<Masks> last;
  for (uint32_t left = 2 + below(2); left > 0; --left) {
    const auto& [next, access] = accesses[(image ? 4 : 0) + below(4)];
    for (uint32_t barriers = last ? 1 + below(2) : 0; barriers > 0; --barriers) {
      Sync sync{below(3) ? *last : masks[below(masks.size())], below(3) ? next : masks[below(masks.size())],
                below(2) ? By::Barrier : By::Barrier2};
      if (below(6) == 0) sync.by = By::Event2;
      if (below(2) && !image) sync.bytes = state::Range{0, below(3) ? 256U : 64U};
      if (below(2) && image) sync.mip = mip();
      if (sync.mip && below(2)) sync.from = kUndefined;
      p.sync(sync);
    }
    if (below(5) == 0) p.submit();
    access();
    last = next;
  }
}

TEST_CASE("hazards agree with validation on random programs") {
  if (!kLayerIsRecent) SKIP_TEST("this validation layer misses hazards across submits");
  constexpr uint32_t kPrograms = 300;
  std::vector<Recipe> recipes;
  recipes.reserve(kPrograms);
  for (uint32_t seed = 0; seed < kPrograms; ++seed) recipes.emplace_back([seed](P p) { randomProgram(p, seed); });
  uint32_t seed = 0;
  uint32_t racing = 0;
  for (const Verdict& verdict : judge(recipes)) {
    const std::string context = text("seed {}\n{}", seed, verdict.messages);
    INFO(context);
    // The layer misses two real ones: a load op that is outside the destination stages of an event's transition, and
    // a copy of 128 bytes of which a buffer barrier made 64 visible.
    if (seed == 204 || seed == 209 || !verdict.validation.empty()) {
      CHECK(!verdict.hazards.empty());
    } else {
      CHECK(std::ranges::all_of(verdict.hazards, layerIgnores));
    }
    ++seed;
    racing += verdict.validation.empty() ? 0 : 1;
  }
  CHECK(racing > kPrograms / 10);
  CHECK(racing < kPrograms / 2);
}

struct Analysed {
  explicit Analysed(Scene& scene) : model(File::openToRead(scene.capture())) {}

  std::string label(uint32_t pass) const { return model.tree().label(table.units().at(pass).pass); }

  model::Model model;
  model::AccessTable table{model};
  model::Synchronisation found = findSynchronisation(model, table);
};

TEST_CASE("a hazard has its passes, its bytes and what is missing") {
  Scene scene({.validation = Validation::AllowHazards});
  Program(scene, "totals").fill({16, 32}).copyOut({32, 64}).finish();
  const Analysed trace(scene);
  REQUIRE(trace.found.hazards.size() == 1);
  const model::Hazard& hazard = trace.found.hazards[0];
  CHECK(trace.label(hazard.from) == "Transfer pass 1");
  CHECK(hazard.to == hazard.from);
  CHECK(hazard.bytes == state::Range{32, 16});
  CHECK(explain(trace.model, hazard) ==
        "vkCmdCopyBuffer reads totals, but is not synchronised with an earlier write of it by vkCmdFillBuffer. "
        "Nothing orders them: a barrier needs source stage CLEAR with access TRANSFER_WRITE, and destination "
        "stage COPY with access TRANSFER_READ.");
}

TEST_CASE("order edges skip what data or other edges say, and a barrier is credited with what it protects") {
  Scene scene;
  const Buffer a = scene.buffer("a");
  scene.fill(a, 1).copy(a, scene.buffer("b")).fill(scene.buffer("c"), 2).fill(scene.buffer("d"), 3);
  const Analysed trace(scene);
  CHECK(trace.found.hazards.empty());
  Strings orders;
  for (const model::Order& order : trace.found.orders)
    orders.push_back(text("{} > {}: {}", trace.label(order.from), trace.label(order.to), explain(trace.model, order)));
  CHECK(orders ==
        Strings{
            "Transfer pass 2 > Transfer pass 3: vkCmdPipelineBarrier makes ALL_COMMANDS wait for ALL_COMMANDS.",
            "Transfer pass 3 > Transfer pass 4: vkCmdPipelineBarrier makes ALL_COMMANDS wait for ALL_COMMANDS.",
        });

  // One before each command, and one for the host.
  Words protections;
  for (const auto& [call, guard] : trace.found.guards) protections.push_back(countOf(guard.protects));
  CHECK(protections == Words{0, 1, 0, 0, 0});
  REQUIRE(trace.found.synchronisedBy.size() == 1);
  CHECK(trace.found.synchronisedBy.begin()->second == std::vector{std::next(trace.found.guards.begin())->first});
}

TEST_CASE("subpasses, resolves, depth and suspended passes that validation accepts have no hazard") {
  Scene scene;
  const Image first = scene.colorImage("first");
  const Image second = scene.colorImage("second");
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image depth = scene.depthImage("depth");
  for (const PassStyle style : {PassStyle::RenderPass, PassStyle::RenderPass2}) {
    Pass& pass = scene.pass("", style).clear(first).clear(depth).drawTriangle().nextSubpass();
    pass.clear(second).draw({.fragment = kSwapInputShader, .bindings = {input(first)}}).store(second);
    scene.pass("", style).clear(samples).drawTriangle().resolve(samples, first);
  }
  scene.pass().clear(samples).drawTriangle().suspendAndResume().drawTriangle().resolve(samples, first);
  scene.pass().load(second).draw(fetching(first)).store(second);
  const Analysed trace(scene);
  for (const model::Hazard& hazard : trace.found.hazards) FAIL_CHECK(explain(trace.model, hazard));
  CHECK(trace.found.synchronisedBy.size() >= 4);
}

TEST_CASE("a swapchain image may be written only after the wait for its acquire") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  for (const bool waits : {true, false}) {
    Scene scene({.validation = Validation::AllowHazards});
    Swapchain swapchain(scene);
    const Image image = swapchain.acquire();
    scene.pass().clear(image).store(image);
    if (!waits) scene.submit();
    swapchain.present();
    const Analysed trace(scene);
    REQUIRE(trace.found.hazards.size() == (waits ? 0 : 1));
    if (!waits) CHECK(trace.found.hazards[0].first.role == model::Operation::Role::Presentation);
  }
}

}  // namespace
}  // namespace vkscope::scenes
