#include "replay/model/data_flow.h"

#include "protocol/parts/dependencies.h"
#include "tests/scenes/scene.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using Graph = protocol::DependencyGraph;

const protocol::DependencyNode& nodeAt(const Graph& graph, const std::string& path) {
  const auto found = std::ranges::find(graph.nodes, path, &protocol::DependencyNode::path);
  REQUIRE(found != graph.nodes.end());
  return *found;
}

Strings dataEdges(const Graph& graph) {
  Strings edges;
  for (const protocol::DependencyEdge& edge : graph.edges)
    if (edge.kind == protocol::DependencyKind::Data)
      edges.push_back(text("{} > {}: {}{}{}{}{}", nodeAt(graph, edge.from).label, nodeAt(graph, edge.to).label,
                           edge.resource.value_or(""), edge.may ? " may" : "", edge.history ? " history" : "",
                           edge.wraps ? " wraps" : "", edge.kept ? " kept" : ""));
  return edges;
}

Strings deadPasses(const Graph& graph) {
  Strings labels;
  for (const protocol::DependencyNode& node : graph.nodes)
    if (!node.reachesOutput) labels.push_back(node.label);
  return labels;
}

Strings terminals(const Graph& graph, const std::vector<protocol::DependencyTerminal>& all) {
  Strings lines;
  for (const protocol::DependencyTerminal& each : all)
    for (const std::string& pass : each.passes)
      lines.push_back(text("{} {}: {}", nameOf(each.kind), each.resource, nodeAt(graph, pass).label));
  return lines;
}

Strings actions(const protocol::DependencyNode& node) {
  Strings lines;
  for (const protocol::DependencyUse& use : node.resources) {
    lines.push_back(use.resource + ":");
    for (const auto action : use.actions) lines.back() += text(" {}", nameOf(action));
  }
  return lines;
}

Graph graphOf(Scene& scene) { return scene.captureAndOpen().call<protocol::GetDependencyGraph>(); }

TEST_CASE("a trace with no passes has an empty graph") {
  Scene scene;
  scene.barrier();
  const Graph graph = graphOf(scene);
  CHECK(graph.nodes.empty());
  CHECK(graph.edges.empty());
}

TEST_CASE("a resolve feeds its reader, and passes that feed only an unread image reach no output") {
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass}) {
    Scene scene;
    const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
    const Image resolved = scene.colorImage("resolved");
    const Image spare = scene.colorImage("spare");
    const Image unread = scene.colorImage("unread");
    const Image target = scene.colorImage("target");
    scene.pass("overdrawn", style).clear(resolved).store(resolved);
    scene.pass("main", style).clear(samples).drawTriangle().resolve(samples, resolved);
    scene.pass("feeder", style).clear(spare).store(spare);
    scene.pass("debug", style).clear(unread).draw(fetching(spare)).store(unread);
    scene.pass("post", style).discard(target).draw(fetching(resolved)).store(target);

    const Graph graph = graphOf(scene);
    CHECK(dataEdges(graph) == Strings{"feeder > debug: spare", "main > post: resolved"});
    CHECK(deadPasses(graph) == Strings{"overdrawn", "feeder", "debug"});
    CHECK(actions(graph.nodes.at(1)) == Strings{"samples: clear discard", "resolved: dontCare resolve"});
    CHECK(actions(graph.nodes.at(4)) == Strings{"resolved: read", "target: dontCare store"});
    CHECK(std::ranges::count(graph.edges,
                             R"("post" reads "resolved" as a texture (set 0, binding 0), which "main" resolved.)",
                             &protocol::DependencyEdge::explanation) == 1);
  }
}

TEST_CASE("indirect arguments and query results are followed, and a vertex buffer that feeds nothing is not") {
  Scene scene;
  const Buffer arguments = scene.buffer("arguments");
  const Buffer stale = scene.buffer("stale");
  const Buffer count = scene.buffer("count");
  const Image target = scene.colorImage("target");
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 2);
  scene.setName(VK_OBJECT_TYPE_QUERY_POOL, pool, "queries");
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 2);
  scene.beginLabel("cull").update(arguments, {3, 1, 0, 0}, 16).endLabel();
  scene.beginLabel("beside").fill(arguments, 0, 32, 16).endLabel();
  scene.beginLabel("mesh").fill(stale, 0).endLabel();
  const auto issue = [&](VkCommandBuffer commands) {
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, 0, 1, &stale.handle, &offset);
    vkCmdBeginQuery(commands, pool, 1, 0);
    vkCmdDrawIndirect(commands, arguments.handle, 16, 1, 0);
    vkCmdEndQuery(commands, pool, 1);
  };
  scene.pass("draw").clear(target).draw({.issue = issue}).store(target);
  vkCmdCopyQueryPoolResults(scene.beginLabel("count").barrier().commandBuffer(), pool, 1, 1, count.handle, 0, 4,
                            VK_QUERY_RESULT_WAIT_BIT);
  scene.endLabel();
  CHECK(dataEdges(graphOf(scene)) == Strings{"cull > draw: arguments", "draw > count: queries"});
}

TEST_CASE("the host's write ends a pass's data, and what the host reads is an output") {
  Scene scene;
  const Buffer input = scene.buffer("input");
  const Buffer result = scene.buffer("result");
  const Buffer other = scene.buffer("other");
  scene.beginLabel("zero").fill(input, 0).endLabel();
  scene.submit();
  scene.write(input, Words(16, 0x01010101));
  scene.beginLabel("add").dispatch({kAddShader, {storage(input), storage(result)}, {1}}).endLabel();
  REQUIRE(scene.read(result) == Words(16, 0x01010102));
  scene.beginLabel("last").fill(other, 0).endLabel();

  const Graph graph = graphOf(scene);
  CHECK(dataEdges(graph).empty());
  CHECK(terminals(graph, graph.sources) == Strings{"host input: add"});
  CHECK(std::ranges::count(terminals(graph, graph.sinks), "host result: add") == 1);
  CHECK(graph.nodes.at(1).reachesOutput);
}

TEST_CASE("what is presented is an output, though a later pass ends the frame") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene;
  Swapchain swapchain(scene);
  const Image unread = scene.colorImage("unread");
  const Image screen = swapchain.acquire();
  scene.pass("hidden").clear(screen).store(screen);
  scene.pass("shown").clear(screen).store(screen);
  scene.pass("last").clear(unread).store(unread);
  swapchain.present();

  const Graph graph = graphOf(scene);
  CHECK(deadPasses(graph) == Strings{"hidden"});
  REQUIRE(graph.sinks.size() == 1);
  CHECK(graph.sinks[0].kind == protocol::DependencyTerminalKind::Present);
  CHECK(graph.sinks[0].passes == Strings{graph.nodes.at(1).path});
}

TEST_CASE("a write to an image may reach a buffer in its memory, and a discard ends that for another image") {
  Scene scene;
  VkDeviceMemory memory = scene.allocate(1 << 16);
  const Image first = scene.colorImage("first", {.place = {memory}});
  const Image second = scene.colorImage("second", {.extent = {8, 8, 1}, .place = {memory}});
  const Buffer under = scene.buffer("under", {.place = {memory}});
  const Image target = scene.colorImage("target", {.extent = {8, 8, 1}});
  scene.pass("draw first").clear(first).store(first);
  scene.beginLabel("peek").copy(under, scene.buffer("copy")).endLabel();
  scene.pass("draw second").clear(second).store(second);
  scene.pass("show").clear(target).draw(fetching(second)).store(target);
  CHECK(dataEdges(graphOf(scene)) == Strings{"draw first > peek: under may", "draw second > show: second"});
}

TEST_CASE("an upload that outlives the trace is not taken for dead") {
  Scene scene({.frames = "1-2"});
  const Image target = scene.colorImage("target");
  const Image later = scene.image("later");
  for (int frame = 1; frame <= 3; ++frame) {
    if (frame == 2) scene.clear(later, kRed);
    scene.pass("main").clear(target).store(target);
    scene.endFrame();
  }
  CHECK(deadPasses(graphOf(scene)).empty());
}

TEST_CASE("a barrier with no data behind it is an order, and a read with no barrier is data and a hazard") {
  Scene scene({.validation = Validation::AllowHazards});
  const Buffer source = scene.buffer("source");
  const Buffer result = scene.buffer("result");
  scene.beginLabel("apart").fill(scene.buffer("other"), 0).endLabel();
  scene.beginLabel("write").fill(source, 1).endLabel();
  const VkBufferCopy region{.size = source.size};
  vkCmdCopyBuffer(scene.beginLabel("read").commandBuffer(), source.handle, result.handle, 1, &region);
  scene.endLabel();

  const Graph graph = graphOf(scene);
  Strings edges;
  for (const protocol::DependencyEdge& edge : graph.edges)
    edges.push_back(text("{} > {}: {} {}", nodeAt(graph, edge.from).label, nodeAt(graph, edge.to).label,
                         nameOf(edge.kind), edge.resource.value_or("-")));
  CHECK(edges == Strings{"apart > write: order -", "write > read: data source", "write > read: hazard source"});
}

TEST_CASE("a binding with no qualifier is written only if the shader writes it") {
  Scene scene;
  const Buffer shared = scene.buffer("shared");
  scene.beginLabel("fill").fill(shared, 1).endLabel();
  for (const char* name : {"first", "second"}) {
    scene.beginLabel(name).dispatch({R"(
      layout(binding = 0) buffer Source { uint source; };
      layout(binding = 1) buffer Result { uint result; };
      void main() { result = source; })",
                                     {storage(shared), storage(scene.buffer(""))}});
    scene.endLabel();
  }
  CHECK(dataEdges(graphOf(scene)) == Strings{"fill > first: shared", "fill > second: shared"});
}

TEST_CASE("bytes that are written in part for ever give edges in proportion, and lose no writer") {
  constexpr size_t kRounds = 100;
  Scene scene;
  const std::vector<Binding> forth{storage(scene.buffer("a")), storage(scene.buffer("b"))};
  VkDescriptorSetLayout layout = setLayoutFor(scene, forth);
  const Pipeline pipeline = computePipeline(scene, kAddShader, layout);
  const std::array sets{descriptorSet(scene, layout, forth), descriptorSet(scene, layout, {forth[1], forth[0]})};
  for (size_t i = 0; i < 2 * kRounds; ++i) scene.dispatch(pipeline, sets.at(i % 2), {1});

  const Graph graph = graphOf(scene);
  CHECK(dataEdges(graph).size() < 8 * graph.nodes.size());
  CHECK(deadPasses(graph).empty());
  const auto isPlain = [](const protocol::DependencyEdge& edge) {
    return edge.kind == protocol::DependencyKind::Data && !edge.superseded && !edge.kept;
  };
  CHECK(std::ranges::count_if(graph.edges, isPlain) == (2 * kRounds) - 1);
}

// Each frame blends from one history image into the other, and from a third image that it then draws again.
void drawWithHistory(Scene& scene, int frames) {
  const std::array history{scene.colorImage("even", {.usage = VK_IMAGE_USAGE_SAMPLED_BIT}),
                           scene.colorImage("odd", {.usage = VK_IMAGE_USAGE_SAMPLED_BIT})};
  const Image trail = scene.colorImage("trail", {.format = VK_FORMAT_B8G8R8A8_UNORM});
  const Image target = scene.colorImage("target");
  const Image unread = scene.colorImage("unread");
  scene.pass("start").clear(history[0]).clear(trail).store(history[0]).store(trail);
  scene.endFrame();
  for (int frame = 0; frame < frames; ++frame) {
    const Image& next = history.at((frame + 1) % 2);
    scene.pass("blend").clear(next).draw(fetching(history.at(frame % 2))).store(next);
    scene.pass("show").clear(target).draw(fetching(trail)).store(target);
    scene.pass("trail").clear(trail).store(trail);
    scene.pass("debug").clear(unread).store(unread);
    scene.pass("overlay").load(target).drawTriangle().store(target);
    scene.endFrame();
  }
}

TEST_CASE("history is followed into the next frame, and round the end of a trace of one") {
  SUBCASE("two frames") {
    Scene scene({.frames = "2-3"});
    drawWithHistory(scene, 3);
    const Graph graph = graphOf(scene);
    CHECK(dataEdges(graph) == Strings{"show > overlay: target", "blend > blend: odd history",
                                      "trail > show: trail history", "show > overlay: target"});
    CHECK(deadPasses(graph) == Strings{"debug", "debug"});
  }
  SUBCASE("one frame") {
    Scene scene({.frames = "2"});
    drawWithHistory(scene, 2);
    const Graph graph = graphOf(scene);
    CHECK(dataEdges(graph) == Strings{"trail > show: trail history wraps", "show > overlay: target"});
    CHECK(terminals(graph, graph.sources) == Strings{"earlier even: blend", "earlier trail: show"});
    CHECK(deadPasses(graph) == Strings{"debug"});
  }
}

TEST_CASE("contents are overwritten only when the last of them is") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  scene.fill(buffer, 1).fill(buffer, 2, 0, 32).fill(buffer, 3, 32, 32).fill(scene.buffer("other"), 0);
  const model::Model model(File::openToRead(scene.capture()));
  const model::AccessTable table(model);
  std::vector<model::PlacedAccess> fills;
  for (const model::PlacedAccess& access : table.resources().begin()->second.accesses)
    if (access.how.use == state::Use::Transfer) fills.push_back(access);
  REQUIRE(fills.size() == 3);
  const model::Fate fate = model::DataFlow(model, table).fateOf(fills[0]);
  CHECK(fate.kind == model::Fate::Kind::Overwritten);
  CHECK(fate.position.node == fills[2].position.node);
}

TEST_CASE("the fate of what each pass stores is found, round the end of the trace") {
  using Kind = model::Fate::Kind;
  Scene scene({.frames = "2"});
  drawWithHistory(scene, 2);
  const model::Model model(File::openToRead(scene.capture()));
  const model::AccessTable table(model);
  const model::DataFlow flow(model, table);
  const auto fateOf = [&](const std::string& name) {
    for (const auto& [id, usage] : table.resources())
      for (const model::PlacedAccess& access : usage.accesses)
        if (access.how.use == state::Use::Store && model.nameOf(id) == name) return flow.fateOf(access);
    throw std::runtime_error(name + " is never stored");
  };
  CHECK(fateOf("target").kind == Kind::Read);
  CHECK(!fateOf("target").wraps);
  CHECK(fateOf("trail").kind == Kind::Read);
  CHECK(fateOf("trail").wraps);
  // The frame begins by taking it out of UNDEFINED.
  CHECK(fateOf("unread").kind == Kind::Discarded);
  CHECK(fateOf("odd").kind == Kind::Unknown);
}

TEST_CASE("a shader that samples 3 of 1,000 bound textures may access them all, and after a probe run has 3 edges") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  constexpr uint32_t kTextures = 1000;
  Scene scene({.validation = Validation::Off,
               .features = [](Features& features) { features.core.shaderSampledImageArrayDynamicIndexing = true; }});
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(scene.physicalDevice(), &properties);
  if (properties.limits.maxPerStageDescriptorSamplers < kTextures) SKIP_TEST("the driver binds too few textures");

  constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
  std::vector<VkDescriptorImageInfo> textures;
  for (uint32_t i = 0; i < kTextures; ++i) {
    const Image image = scene.image(text("texture {}", i), {.extent = {1, 1, 1}});
    scene.beginLabel(text("paint {}", i)).clear(image, i).barrier({{image, kLayout}}).endLabel();
    textures.push_back({nearestSampler(scene), image.view, kLayout});
  }
  VkDescriptorSetLayout layout = setLayout(scene, {{0, kType, kTextures}, {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  const std::array<VkDescriptorPoolSize, 2> sizes{{{kType, kTextures}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}}};
  const VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = scene.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                      .maxSets = 1,
                                      .poolSizeCount = countOf(sizes),
                                      .pPoolSizes = sizes.data()}),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  require(vkAllocateDescriptorSets(scene.device(), &info, &set), "vkAllocateDescriptorSets");
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = kTextures,
                                   .descriptorType = kType,
                                   .pImageInfo = textures.data()};
  vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
  const Buffer result = scene.buffer("result", {.size = 12});
  writeDescriptor(scene, set, 1, storage(result));
  const Pipeline pipeline = computePipeline(scene, R"(
    layout(binding = 0) uniform sampler2D textures[1000];
    layout(binding = 1) writeonly buffer Result { uint result[]; };
    layout(push_constant) uniform Constants { uint chosen[3]; };
    void main() {
      for (int i = 0; i < 3; ++i) result[i] = packUnorm4x8(textureLod(textures[chosen[i]], vec2(0), 0));
    })",
                                            layout);
  scene.beginLabel("sample").dispatch(pipeline, set, {7, 500, 999}).endLabel();
  REQUIRE(scene.read(result) == Words{7, 500, 999});

  Trace trace = scene.captureAndOpen();
  const Graph before = trace.call<protocol::GetDependencyGraph>();
  CHECK(!before.probed);
  CHECK(std::ranges::count_if(dataEdges(before), [](const auto& edge) { return edge.ends_with(" may"); }) == kTextures);
  CHECK(deadPasses(before).empty());

  const Graph after = trace.call<protocol::GetDependencyGraph>({.probe = true});
  CHECK(dataEdges(after) ==
        Strings{"paint 7 > sample: texture 7", "paint 500 > sample: texture 500", "paint 999 > sample: texture 999"});
  CHECK(deadPasses(after).size() >= kTextures - 4);
  CHECK(trace.call<protocol::GetDependencyGraph>().probed);
}

}  // namespace
}  // namespace vkscope::scenes
