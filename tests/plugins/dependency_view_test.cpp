#include <doctest/doctest.h>
#include <poll.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <random>

#include "plugins/dependencies/view_graph.h"
#include "protocol/parts/attachments.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using namespace protocol;

Strings labelsOf(const DependencyView& view) {
  Strings labels;
  for (const ViewCard& card : view.cards) labels.push_back(card.label);
  return labels;
}

ViewCard cardOf(const DependencyView& view, std::string_view label) {
  const auto found = std::ranges::find(view.cards, label, &ViewCard::label);
  REQUIRE(found != view.cards.end());
  return *found;
}

bool holds(const ViewBox& outer, const ViewBox& inner) {
  return outer.x <= inner.x && outer.y <= inner.y && inner.x + inner.width <= outer.x + outer.width &&
         inner.y + inner.height <= outer.y + outer.height;
}

bool overlap(const ViewBox& a, const ViewBox& b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

bool touches(const ViewBox& box, const ViewPoint& point) {
  return holds({box.x - 4, box.y - 4, box.width + 8, box.height + 8}, {point.x, point.y, 0, 0});
}

void checkGeometry(const DependencyView& view) {
  std::map<std::string, ViewBox> boxes{{"", {0, 0, view.width, view.height}}};
  for (const ViewCluster& cluster : view.clusters) {
    CHECK(holds(boxes.at(cluster.parent.value_or("")), cluster.box));
    CHECK(boxes.emplace(cluster.id, cluster.box).second);
  }
  uint64_t passes = 0;
  for (const ViewCard& card : view.cards) {
    passes += card.passes;
    CHECK(holds(boxes.at(card.parent.value_or("")), card.box));
    if (card.parent) CHECK(card.box.y >= boxes.at(*card.parent).y + 36);
    CHECK(std::ranges::count_if(view.cards, [&](const ViewCard& other) { return overlap(card.box, other.box); }) == 1);
    for (const ViewResource& resource : card.resources) CHECK(holds(card.box, resource.box.value_or(ViewBox{-1})));
    CHECK(boxes.emplace(card.id, card.box).second);
  }
  CHECK(passes == view.passes);
  for (const ViewEdge& edge : view.edges) {
    REQUIRE(edge.points.size() % 3 == 1);
    CHECK(touches(boxes.at(edge.from), edge.points.front()));
    CHECK(touches(boxes.at(edge.to), edge.points.back()));
  }
}

// shadow → light → post, in the group "scene" but for the last; and "aside", which feeds nothing.
Trace threeInARow() {
  Scene scene;
  const Image depths = scene.colorImage("depths");
  const Image lit = scene.colorImage("lit");
  const Image spare = scene.colorImage("spare");
  const Image screen = scene.colorImage("screen");
  scene.beginLabel("scene");
  scene.pass("shadow").clear(depths).drawTriangle().store(depths);
  scene.pass("aside").clear(spare).drawTriangle().store(spare);
  scene.pass("light").clear(lit).draw(fetching(depths)).store(lit);
  scene.endLabel();
  scene.pass("post").clear(screen).draw(fetching(lit)).store(screen);
  return scene.captureAndOpen();
}

// Each pass copies one of eight buffers to another, under one of the labels.
Trace copies(const Strings& labels) {
  Scene scene;
  std::vector<Buffer> buffers(8);
  for (size_t index = 0; index < buffers.size(); ++index) buffers[index] = scene.buffer(text("buffer {}", index));
  std::mt19937 random(1);
  for (const std::string& label : labels) {
    const size_t from = random() % 8;
    scene.beginLabel(label).copy(buffers[from], buffers[(from + 1 + (random() % 7)) % 8]).endLabel();
  }
  return scene.captureAndOpen();
}

Strings unlikeLabels(size_t count) {
  Strings labels(count);
  for (size_t index = 0; index < count; ++index)
    labels[index] = {'p', static_cast<char>('a' + (index / 26)), static_cast<char>('a' + (index % 26))};
  return labels;
}

TEST_CASE("a small dependency view") {
  Trace trace = threeInARow();
  const auto show = [&](const ViewOptions& options) { return trace.call<GetDependencyView>({.view = options}); };
  const DependencyView whole = show({});
  REQUIRE(labelsOf(whole) == Strings{"shadow", "aside", "light", "post"});
  checkGeometry(whole);
  const ViewCard light = cardOf(whole, "light");

  INFO("a pass shows what it writes, and piles up what it reads until that is pinned");
  REQUIRE(light.resources.size() == 1);
  CHECK(light.resources[0].resource == "lit");
  CHECK(light.resources[0].actions.front() == ViewAction::Clear);
  CHECK(light.resources[0].actions.back() == ViewAction::Store);
  CHECK(light.pile.value_or(ViewPile()).count == 1);
  const DependencyView pinned = show({.pinned = Strings{"depths"}});
  CHECK(cardOf(pinned, "light").resources.back().resource == "depths");
  CHECK_FALSE(cardOf(pinned, "light").pile);

  const auto kinds = [&](ViewMode mode, ViewEdgeKind kind) {
    return std::ranges::count(show({.mode = mode}).edges, kind, &ViewEdge::kind);
  };
  CHECK(kinds(ViewMode::DataFlow, ViewEdgeKind::Data) == 2);
  CHECK(kinds(ViewMode::DataFlow, ViewEdgeKind::Order) == 0);
  CHECK(kinds(ViewMode::Synchronisation, ViewEdgeKind::Data) == 0);

  CHECK(labelsOf(show({.filter = "DEPTHS"})) == Strings{"shadow", "light"});
  CHECK(labelsOf(show({.filter = "scene -aside"})) == Strings{"shadow", "light"});
  CHECK(show({.filter = "nothing"}).empty);
  CHECK(labelsOf(show({.leadingTo = light.id})) == Strings{"shadow", "light"});
  CHECK(labelsOf(show({.leadingTo = "lit"})) == Strings{"shadow", "light"});
  CHECK(labelsOf(show({.followingFrom = light.id})) == Strings{"light", "post"});
  CHECK(labelsOf(show({.followingFrom = "depths"})) == Strings{"shadow", "light", "post"});

  const DependencyView closed = trace.call<GetDependencyView>({.toggle = light.parent});
  CHECK(labelsOf(closed) == Strings{"scene", "post"});
  CHECK(closed.cards[0].resources.at(0).resource == "lit");
  CHECK(labelsOf(trace.call<GetDependencyView>({.view = closed.view, .toggle = light.parent})) == labelsOf(whole));
  const auto revealed = trace.call<GetDependencyView>({.view = closed.view, .reveal = light.id + "/draw1"});
  CHECK(revealed.revealed == light.id);

  const ViewOptions data{.mode = ViewMode::DataFlow};
  const auto explained = trace.call<ExplainDependency>({.view = data, .item = light.id});
  CHECK(explained.producerCards == Strings{cardOf(whole, "shadow").id});
  CHECK(explained.consumerCards == Strings{cardOf(whole, "post").id});
  CHECK(explained.resources.size() == 2);
  REQUIRE(explained.edges.size() == 2);
  CHECK(trace.call<ExplainDependency>({.view = data, .item = explained.edges[1]}).title == "light → post");
  CHECK(labelsOf(show({.followingFrom = explained.edges[1]})) == Strings{"light", "post"});
  const auto ofResource = trace.call<ExplainDependency>({.view = data, .item = light.resources[0].id});
  CHECK(ofResource.producers.empty());
  CHECK(ofResource.consumers.at(0).label == "post");
  CHECK(trace.refusal<ExplainDependency>({.item = "no such"}).find("no such") != std::string::npos);
}

TEST_CASE("repeated passes are shown once, and the other rounds share a fold") {
  Strings labels{"begin"};
  for (int layer = 0; layer < 50; ++layer)
    for (const char* step : {"attend", "add", "norm"}) labels.push_back(text("{} {}", step, layer));
  labels.emplace_back("end");
  Trace trace = copies(labels);
  const DependencyView view = trace.call<GetDependencyView>();
  CHECK(labelsOf(view) == Strings{"begin", "attend 0", "add 0", "norm 0", "Rounds 2 to 50", "end"});
  checkGeometry(view);

  const ViewMatch first = trace.call<FindInDependencies>({.text = "norm"});
  CHECK(first.total == 50);
  CHECK(trace.call<FindInDependencies>({.text = "norm", .after = first.id}).label == "norm 1");
  const ViewMatch last = trace.call<FindInDependencies>({.text = "norm", .after = first.id, .backwards = true});
  CHECK(last.label == "norm 49");
  const DependencyView opened = trace.call<GetDependencyView>({.reveal = last.id});
  CHECK(opened.revealed == cardOf(opened, "norm 49").id);
  CHECK(labelsOf(trace.call<GetDependencyView>({.view = opened.view})) == labelsOf(opened));
  checkGeometry(opened);
}

TEST_CASE("where nothing repeats the view is still small, and a layout holds up nothing and can be cancelled") {
  const Trace trace = copies(unlikeLabels(600));
  test::Served served;
  served.call<OpenTrace>({.path = trace.path()});
  const DependencyView view = served.call<GetDependencyView>({});
  CHECK(view.passes == 600);
  CHECK(view.cards.size() <= 36);
  checkGeometry(view);

  // Once it is stopped, the child can never finish.
  const auto pending = served.send<GetDependencyView>({.view = ViewOptions{.folding = ViewFolding::Open}});
  const auto layoutProcess = [&] {
    for (const int child : served.workers()) {
      std::string name;
      std::ifstream(text("/proc/{}/comm", child)) >> name;
      if (name == "vkscope-layout") return child;
    }
    return 0;
  };
  int child = 0;
  for (pollfd answer{served.output(), POLLIN, 0}; (child = layoutProcess()) == 0;)
    if (poll(&answer, 1, 1) > 0) FAIL("the request was answered before its child was seen");
  REQUIRE(kill(child, SIGSTOP) == 0);

  CHECK(served.call<GetSummary>({}).overview.transferPasses == 600);
  CHECK(labelsOf(served.call<GetDependencyView>({})) == labelsOf(view));
  CHECK_FALSE(served.hasAnswered(pending.id));
  served.cancel(pending.id);
  CHECK(served.receive(pending).fault().code == FaultCode::Cancelled);
  CHECK(served.workers().empty());
}

TEST_CASE("a pass with no label is named after its pipeline, and any mip has a thumbnail") {
  Scene scene;
  const std::vector<Binding> bindings{storage(scene.buffer("totals"))};
  VkDescriptorSetLayout layout = setLayoutFor(scene, bindings);
  const Pipeline pipeline = computePipeline(scene, kAccumulateShader, layout);
  scene.setName(VK_OBJECT_TYPE_PIPELINE, pipeline.handle, "soft_max");
  scene.dispatch(pipeline, descriptorSet(scene, layout, bindings), {1});
  scene.clear(scene.colorImage("pyramid", {.mips = 2}), kRed);
  Trace trace = scene.captureAndOpen();

  const DependencyView view = trace.call<GetDependencyView>();
  CHECK(labelsOf(view) == Strings{"soft_max", "Transfer pass 1"});
  const ViewThumbnail source = view.cards.at(1).resources.at(0).thumbnail.value_or(ViewThumbnail());
  const auto widthOf = [&](std::optional<uint32_t> mip) {
    return trace.call<GetThumbnail>({.at = source.at, .resource = source.resource, .mip = mip}).picture.width;
  };
  CHECK(widthOf(1) * 2 == widthOf(source.mip));
}

TEST_CASE("a trace with no passes gives an empty view that says so") {
  Scene scene;
  scene.barrier();
  Trace trace = scene.captureAndOpen();
  const DependencyView view = trace.call<GetDependencyView>();
  CHECK(view.cards.empty());
  CHECK(view.empty.value_or("").starts_with("The trace has no passes"));
  CHECK(runVkscope({"graph", trace.path(), "--no-probe"}).output.starts_with("The trace has no passes"));
  const Bytes svg = trace.call<ExportDependencies>({.format = ViewFormat::Svg}).data.value_or(Binary()).bytes;
  CHECK(std::string(svg.begin(), svg.end()).find("The trace has no passes") != std::string::npos);
}

TEST_CASE("the critical path follows data through the slower branch") {
  plugins::ViewGraph graph;
  graph.passes.resize(4);
  graph.edges = {{0, 1}, {0, 2}, {1, 3}, {2, 3}, {1, 2, ViewEdgeKind::Order}};
  plugins::markCriticalPath(graph, {});
  CHECK(std::ranges::none_of(graph.passes, &plugins::GraphPass::critical));

  plugins::markCriticalPath(graph, std::vector<double>{1, 2, 5, 1});
  std::string marks;
  for (const plugins::GraphPass& pass : graph.passes) marks += pass.critical ? 'P' : '-';
  for (const plugins::PassEdge& edge : graph.edges) marks += edge.critical ? 'E' : '-';
  CHECK(marks == "P-PP-E-E-");
}

}  // namespace
}  // namespace vkscope::scenes
