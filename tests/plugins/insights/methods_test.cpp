// The plugin's methods, in this process, with rules whose findings the tests know beforehand.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>

#include "backend/host.h"
#include "plugins/insights/device.h"
#include "plugins/insights/insights.h"
#include "plugins/insights/rule.h"
#include "protocol/parts/check.h"
#include "tests/plugins/insights/found.h"

namespace vkscope::plugins::insights {
namespace {

using protocol::InsightStatus;
using protocol::ListInsights;
using scenes::only;
using scenes::Scene;
using scenes::Strings;

template <class Visit>
void eachNode(const Model& model, model::NodeKind kind, const Visit& visit) {
  for (NodeIndex node = 0; node < model.tree().size(); ++node)
    if (model.tree()[node].kind == kind) visit(node);
}

Id named(const Model& model, const std::string& name) {
  for (const model::Resource& resource : model.resources())
    if (model.debugName(resource.id) == name) return resource.id;
  return 0;
}

// Says of every pass that its first attachment need not be stored, which is wrong wherever a later pass reads it.
template <bool kCandidate>
void neverStore(const Analysis& analysis, Findings& findings) {
  eachNode(analysis.model(), model::NodeKind::Pass, [&](NodeIndex pass) {
    if (analysis.model().tree().label(pass) == "last") return;
    findings.add({.node = pass, .savedBytes = 100, .candidate = kCandidate, .fix = {engine::SetStoreOp{pass}}});
  });
}

void everyDraw(const Analysis& analysis, Findings& findings) {
  eachNode(analysis.model(), model::NodeKind::Draw, [&](NodeIndex draw) {
    findings.add({.node = draw, .resource = named(analysis.model(), "target"), .count = 2});
  });
}

// Twice, as a rule would that meets a buffer in two frames.
void everyBuffer(const Analysis& analysis, Findings& findings) {
  for (int repeat = 0; repeat < 2; ++repeat)
    for (const model::Resource& each : analysis.model().resources())
      if (each.buffer) findings.add({.resource = each.id, .savedBytes = each.buffer->size});
}

const Rule kBuffers{.id = "buffers", .category = Category::Memory, .check = everyBuffer};
const Rule kStores{.id = "stores", .category = Category::Bandwidth, .check = neverStore<false>};
const Rule kGuesses{.id = "guesses", .category = Category::Bandwidth, .check = neverStore<true>};
const Rule kDraws{.id = "draws", .category = Category::ApiUsage, .severity = Severity::Note, .check = everyDraw};
const Rule kBroken{.id = "broken", .category = Category::ApiUsage, .check = [](const Analysis&, Findings& findings) {
                     findings.add({});
                     fail(ErrorCode::Unsupported, "it cannot tell");
                   }};
const Rule kDevice{.id = "device",
                   .category = Category::ApiUsage,
                   .checkOnDevice = [](const Analysis&, Device& device, Findings& findings) {
                     findings.add({.message = device.worker->chosenDevice(device.monitor).type});
                   }};
const Rule kLost{.id = "lost", .check = [](const Analysis&, Findings&) { fail(ErrorCode::WorkerLost, "it crashed"); }};

template <const Rule&... kRules>
std::vector<backend::Plugin> pluginsWith() {
  std::vector<backend::Plugin> all = backend::builtInPlugins();
  *std::ranges::find(all, &addInsightMethods) = [](Methods& methods) { addInsightMethodsFor(methods, {&kRules...}); };
  return all;
}

struct Opened {
  explicit Opened(const std::string& path, const std::vector<backend::Plugin>& plugins =
                                               pluginsWith<kBuffers, kStores, kGuesses, kDraws, kBroken, kDevice>())
      : host(plugins) {
    call<protocol::OpenTrace>({.path = path});
  }

  template <class Method>
  typename Method::Result call(const typename Method::Params& params = {}) {
    return host.call<Method>(params, caller);
  }
  scenes::Insights list(const protocol::ListInsightsParams& params) { return call<ListInsights>(params).insights; }

  backend::Host host;
  Caller caller;
};

// What "wasted" stores is cleared away; what "needed" stores shows in the result.
void drawFrames(Scene& scene, int frames) {
  const scenes::Image target = scene.colorImage("target");
  for (int frame = 0; frame < frames; ++frame) {
    scene.pass("wasted").clear(target, scenes::kRed).store(target);
    scene.pass("needed").clear(target, scenes::kBlue).drawTriangle().drawTriangle().store(target);
    scene.pass("last").load(target).drawRect(scenes::kLeft, scenes::kGreen).store(target);
    scene.endFrame();
  }
}

// The pass of each, and how it stands.
Strings standings(const scenes::Insights& insights) {
  Strings words;
  for (const protocol::Insight& each : insights)
    words.push_back(text("{} {}", each.passLabel.value_or(""), nameOf(each.status)));
  return words;
}

void signalWorkers(int signal) {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::ifstream children(task.path() / "children");
    for (int child = 0; children >> child;) kill(child, signal);
  }
}

TEST_CASE("a wrong fix is withdrawn and a right one is proved, and both results are kept for their device") {
  Scene scene;
  drawFrames(scene, 2);
  Opened trace(scene.capture());
  size_t events = 0;
  const auto listening = trace.host.subscribe(
      [&](const std::string& event) { events += event.find("insights/changed") != std::string::npos ? 1 : 0; });

  const protocol::InsightList before = trace.call<ListInsights>({.category = protocol::InsightCategory::Bandwidth});
  CHECK(standings(before.insights) == Strings{"wasted advice", "needed advice"});
  CHECK(before.untried == 4);

  const protocol::InsightList after = trace.call<ListInsights>({.prove = true, .measure = false, .rule = "stores"});
  const protocol::InsightProof proof = only(after.insights).proof.value_or(protocol::InsightProof{});
  CHECK(standings(after.insights) == Strings{"wasted proved"});
  CHECK(proof.message == "proved: outputs identical");
  CHECK_FALSE(proof.time);
  CHECK(after.withdrawn == 1);
  CHECK(after.untried == 0);
  CHECK(events == 2);

  const scenes::Insights both = trace.list({.prove = true, .measure = false, .rule = "stores", .withdrawn = true});
  REQUIRE(standings(both) == Strings{"wasted proved", "needed withdrawn"});
  CHECK(both[1].proof.value_or(proof).message.starts_with("withdrawn: "));
  CHECK(events == 2);
  CHECK(trace.call<protocol::GetSummary>().insights.at(0).status == InsightStatus::Proved);

  const protocol::Insight timed = trace.call<protocol::ProveInsight>({.id = both[0].id});
  REQUIRE(timed.proof.value_or(proof).time);
  const protocol::SavedTime time = timed.proof.value_or(proof).time.value_or(protocol::SavedTime{});
  CHECK((time.lowNs <= time.savedNs && time.savedNs <= time.highNs && time.software));

  // Only the right guess ever shows.
  const protocol::InsightList guesses =
      trace.call<ListInsights>({.prove = true, .measure = false, .rule = "guesses", .withdrawn = true});
  CHECK(standings(guesses.insights) == Strings{"wasted proved"});
  CHECK(guesses.withdrawn == 0);

  trace.call<protocol::UseDevice>({.device = "llvmpipe"});
  CHECK(standings(trace.list({.rule = "stores"})) == Strings{"wasted advice", "needed advice"});
}

TEST_CASE("a lost worker leaves one finding as advice, and a cancelled request keeps what it had proved") {
  Scene scene;
  drawFrames(scene, 1);
  Opened trace(scene.capture());
  const protocol::ListInsightsParams proving{.prove = true, .measure = false, .except = Strings{"guesses"}};

  // The step is announced before its request is sent, and again after. Stopped in between, the worker cannot answer.
  int reports = 0;
  trace.caller.monitor.progress = [&](const std::string& message, double) {
    if (message.starts_with("Proving 1 of 2") && ++reports <= 2) signalWorkers(reports == 1 ? SIGSTOP : SIGKILL);
  };
  trace.list(proving);
  const scenes::Insights stores = trace.list({.rule = "stores", .withdrawn = true});
  REQUIRE(standings(stores) == Strings{"wasted advice", "needed withdrawn"});
  CHECK(stores[0].whyUnproved.value_or("").find("signal 9") != std::string::npos);

  bool cancelled = false;
  trace.caller.monitor = {
      .progress = [&](const std::string& message, double) { cancelled |= message.starts_with("Proving 3 of 4"); },
      .cancelled = [&] { return cancelled; }};
  CHECK_THROWS_WITH(trace.list({.prove = true, .measure = false}), "cancelled");
  trace.caller = {};
  const protocol::InsightList kept = trace.call<ListInsights>({.category = protocol::InsightCategory::Bandwidth});
  CHECK(standings(kept.insights) == Strings{"wasted proved"});
  CHECK(kept.untried == 2);
}

TEST_CASE("a rule that fails or needs a device is named with its reason, and the others answer") {
  Scene scene;
  drawFrames(scene, 1);
  Opened trace(scene.capture());
  const auto reasons = [&](bool prove) {
    Strings words;
    for (const auto& each : trace.call<ListInsights>({.prove = prove, .measure = false}).notRun)
      words.push_back(text("{}: {}", each.rule, each.tried ? each.reason : "waits"));
    return words;
  };
  CHECK(reasons(false) == Strings{"broken: it cannot tell", "device: waits"});
  CHECK(trace.list({.rule = "broken"}).empty());
  CHECK_FALSE(trace.call<protocol::GetSummary>().performance);

  CHECK(reasons(true) == Strings{"broken: it cannot tell"});
  CHECK(only(trace.list({.rule = "device"})).message == "cpu");
  CHECK(trace.call<protocol::GetSummary>().performance);

  CHECK_THROWS_WITH(trace.list({.rule = "store"}), R"(there is no rule "store"; did you mean "stores"?)");
  CHECK_THROWS_WITH(trace.call<protocol::ProveInsight>({.id = "0"}), doctest::Contains("there is no insight"));
  CHECK_THROWS_WITH(trace.call<protocol::ProveInsight>({.id = trace.list({.rule = "draws"}).at(0).id}),
                    doctest::Contains("has no fix"));
}

TEST_CASE("a check passes without a rule that cannot judge the trace, but not without one that broke off") {
  Scene scene;
  drawFrames(scene, 1);
  const std::string path = scene.capture();
  CHECK(Opened(path, pluginsWith<kBroken>()).call<protocol::RunCheck>({.useConfig = false}).verdict ==
        protocol::CheckVerdict::Passed);

  const auto report = Opened(path, pluginsWith<kLost>()).call<protocol::RunCheck>({.useConfig = false});
  CHECK(report.verdict == protocol::CheckVerdict::Incomplete);
  CHECK(report.errors == Strings{"The rule lost broke off: it crashed"});
}

TEST_CASE("repeats fold, memory comes by bytes saved, and marks agree with the filters") {
  Scene scene;
  scene.buffer("small", {.size = 64});
  scene.buffer("", {.size = 256});
  scene.buffer("", {.size = 256});
  scene.buffer("large", {.size = 1024});
  drawFrames(scene, 3);
  Opened trace(scene.capture());

  std::vector<uint64_t> saved;
  for (const protocol::Insight& each : trace.list({.rule = "buffers"}))
    saved.push_back(each.saved.value_or(protocol::SavedBytes{}).bytes);
  CHECK(saved == std::vector<uint64_t>{1024, 512, 64});
  CHECK(trace.list({.rule = "stores"}).at(0).saved.value_or(protocol::SavedBytes{}).bytes == 300);
  const protocol::InsightList page = trace.call<ListInsights>({.rule = "buffers", .offset = 2, .limit = 5});
  CHECK(page.total == 3);
  CHECK(only(page.insights).resource == "small");

  const scenes::Insights draws = trace.list({.rule = "draws", .maxPlaces = 4});
  REQUIRE(standings(draws) == Strings{"needed advice", "last advice"});
  CHECK(draws[0].count == 12);
  CHECK(draws[0].totalPlaces == 6);
  CHECK(draws[0].places.size() == 4);
  const protocol::Insight second = only(trace.list({.under = "frame2", .id = draws[0].id}));
  CHECK(second.totalPlaces == 2);
  CHECK(second.node.value_or("").starts_with("frame2/"));

  const protocol::InsightMarks marks = trace.call<protocol::GetInsightMarks>();
  std::map<std::string, uint64_t> counts;
  for (const protocol::NodeMark& mark : marks.nodes) counts[mark.path] = mark.count;
  CHECK(counts["frame3"] == 4);
  for (const protocol::Node& node : trace.call<protocol::FindNodes>().nodes)
    CHECK_MESSAGE(counts[node.path] == trace.list({.under = node.path}).size(), node.path);
  CHECK(marks.resources.size() == 5);
  for (const protocol::ResourceMark& mark : marks.resources)
    CHECK(mark.count == trace.list({.resource = mark.id}).size());

  const auto pass = trace.call<protocol::GetInsightMarks>({.nodes = Strings{draws[0].pass.value_or("")}}).nodes;
  REQUIRE(pass.size() == 1);
  CHECK((pass[0].count == 2 && pass[0].own == 1 && pass[0].severity == protocol::InsightSeverity::Warning));
}

TEST_CASE("fingerprints are the same in a capture of other frames, with other ids") {
  const auto fingerprints = [](const std::string& frames, int otherObjects) {
    Scene scene({.frames = frames});
    for (int other = 0; other < otherObjects; ++other) scene.semaphore();
    scene.buffer("", {.size = 256});
    scene.buffer(text("staging 0x7f{}a0", otherObjects));
    const scenes::Image target = scene.colorImage("target");
    for (int frame = 1; frame <= 4; ++frame) {
      scene.pass(text("Frame #{}", frame)).clear(target).drawTriangle().store(target);
      scene.pass("cascade 1").clear(target).store(target);
      scene.pass("cascade 2").clear(target).store(target);
      scene.pass("blur 640x480").clear(target).store(target);
      scene.pass("blur 640x360").clear(target).store(target);
      scene.pass().clear(target).store(target);
      scene.endFrame();
    }
    std::set<std::string> ids;
    for (const protocol::Insight& each : Opened(scene.capture()).list({})) ids.insert(each.id);
    return ids;
  };
  const std::set<std::string> first = fingerprints("1", 0);
  CHECK(first.size() == 2 + 6 + 1);
  CHECK(first == fingerprints("2-3", 3));
}

TEST_CASE("the summary of a large trace steps aside while it first finds insights, and only then") {
  Scene scene({.validation = scenes::Validation::Off});
  for (int call = 0; call < 4000; ++call) vkCmdSetLineWidth(scene.commandBuffer(), 1);
  Opened trace(scene.capture());
  int steppedAside = 0;
  trace.caller.longWorkBegins = [&] { ++steppedAside; };
  trace.call<protocol::GetSummary>({.insights = false});
  CHECK(steppedAside == 0);
  trace.call<protocol::GetSummary>();
  CHECK(steppedAside == 1);
  trace.call<protocol::GetSummary>();
  CHECK(steppedAside == 1);
}

}  // namespace
}  // namespace vkscope::plugins::insights
