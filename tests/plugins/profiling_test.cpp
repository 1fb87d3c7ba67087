#include "protocol/parts/profiling.h"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "protocol/parts/dependency_view.h"
#include "tests/backend/examples.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using namespace protocol;
using Values = std::vector<double>;

constexpr double kPixels = kSide * kSide;
constexpr double kNone = -1;

// Two passes and two pipelines that draw, and a pass that computes.
std::string captureLayers(Scene& scene) {
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth");
  const Buffer arguments = scene.bufferOf("arguments", {6, 3, 0, 0});
  const Buffer terms = scene.bufferOf("terms", Words(16));
  const Buffer totals = scene.bufferOf("totals", Words(16));
  // A whole layer, a nearer half, and a layer that both hide.
  scene.pass("layers")
      .clear(target)
      .clear(depth)
      .draw({.depth = 0.5F})
      .draw({.rect = kLeft, .depth = 0.25F})
      .draw({.depth = 0.75F})
      .store(target);
  const auto indirect = [&](VkCommandBuffer commands) { vkCmdDrawIndirect(commands, arguments.handle, 0, 1, 0); };
  scene.pass("=indirect, \"thrice\"").load(target).draw({.issue = indirect}).store(target);
  // The five workgroups write the same words, so none may read what another writes.
  scene.beginLabel("sum").dispatch({kAddShader, {storage(terms), storage(totals)}, {1}, {1, 5, 1}}).endLabel();
  scene.endFrame();
  return scene.capture();
}

Values columnOf(const CounterTable& table, const std::string& id) {
  const auto column = std::ranges::find(table.columns, id, &CounterColumn::id);
  REQUIRE(column != table.columns.end());
  Values values;
  for (const CounterRow& row : table.rows)
    values.push_back(row.cells.at(column - table.columns.begin()).value.value_or(kNone));
  return values;
}

Strings labelsOf(const auto& rows) {
  Strings labels;
  for (const auto& row : rows) labels.push_back(row.label);
  return labels;
}

uint64_t sumOfTimes(const auto& rows) {
  uint64_t sum = 0;
  for (const auto& row : rows) sum += row.timeNs;
  return sum;
}

ProfileInfo infoOf(const PassTimes& times) { return times.profile.value_or(ProfileInfo{}); }

// Follows the events until profiling stops.
ProfileStatus awaitEnd(test::Served& served, std::vector<ProfileStatus>* heard = nullptr) {
  std::optional<ProfileStatus> last;
  served.onEvent = [&](const Request& event) {
    if (event.method != ProfileChanged::name) return;
    last = decode<ProfileChangedParams>(event.params).value().status;
    if (heard) heard->push_back(*last);
  };
  while (!last || last->state == ProfileState::Running) REQUIRE_FALSE(served.hear());
  served.onEvent = nullptr;
  return *last;
}

TEST_CASE("a profile counts exactly, for passes and for commands") {
  Scene scene;
  Trace trace(captureLayers(scene));
  const std::string layers = trace.pathOf(NodeKind::Pass, "layers");

  const CounterTable passes = trace.call<ListCounters>();
  REQUIRE(labelsOf(passes.rows) == Strings{"layers", "=indirect, \"thrice\"", "sum"});
  const auto firstTwo = [&](const std::string& id) { return Values{columnOf(passes, id)[0], columnOf(passes, id)[1]}; };
  CHECK(firstTwo("vertices") == Values{18, 18});
  CHECK(firstTwo("primitives") == Values{6, 6});
  CHECK(firstTwo("samplesPassed") == Values{1.5 * kPixels, 3 * kPixels});
  CHECK(columnOf(passes, "overdraw") == Values{1.5, 3, kNone});
  CHECK(columnOf(passes, "computeInvocations")[2] == 5 * 16);
  CHECK(columnOf(passes, "bytesLoaded") == Values{0, 4 * kPixels, kNone});
  CHECK(columnOf(passes, "bytesStored") == Values{4 * kPixels, 4 * kPixels, kNone});
  CHECK(trace.summary().performance.value_or(Performance{}).vertices == 36);

  const CounterTable draws =
      trace.call<ListCounters>({.rows = CounterRows::Commands, .node = layers, .set = CounterSet::Pixels});
  CHECK(columnOf(draws, "overdraw") == Values{1, 0.5, 0});
  CHECK(std::ranges::count(draws.columns, "vertices", &CounterColumn::id) == 0);

  const CounterTable page = trace.call<ListCounters>(
      {.rows = CounterRows::Commands, .filter = "-dispatch", .sortBy = "Samples passed", .offset = 1, .limit = 2});
  CHECK(page.total == 4);
  CHECK(columnOf(page, "samplesPassed") == Values{kPixels, kPixels / 2});
  CHECK(columnOf(trace.call<ListCounters>({.sortBy = "overdraw", .descending = false}), "overdraw") ==
        Values{1.5, 3, kNone});
  CHECK(trace.refusal<ListCounters>({.sortBy = "overdrow"}).find("\"overdraw\"") != std::string::npos);
  CHECK(trace.refusal<ListCommandTimes>({.node = "frame1"}).find("not a pass") != std::string::npos);

  const CounterDetail detail = trace.call<GetCounterDetail>({.node = draws.rows.at(1).path});
  CHECK(detail.pass == layers);
  const auto passed =
      std::ranges::find(detail.counters, "samplesPassed", [](const auto& each) { return each.counter.id; });
  REQUIRE(passed != detail.counters.end());
  CHECK(passed->value == kPixels / 2);
  CHECK(passed->pass == 1.5 * kPixels);
  CHECK(passed->median == kPixels / 2);
  CHECK(passed->maximum == kPixels);
  CHECK(passed->total == 4.5 * kPixels);

  const std::string csv = trace.call<ExportCounters>({.set = CounterSet::Memory, .filter = "thrice"}).text;
  CHECK(csv.starts_with("path,label,kind,pipeline,timeNs,lowNs,highNs,bytesLoaded,bytesStored,timeBasis\r\n"));
  CHECK(csv.find(R"(,"'=indirect, ""thrice""",render,)") != std::string::npos);
  CHECK(csv.ends_with(",1024,1024,measured\r\n"));
  trace.checkReplay();
}

TEST_CASE("the summary, the navigator, the timeline and the critical path all tell one profile's times") {
  Scene scene;
  Trace trace(captureLayers(scene));
  const auto critical = [&] {
    return std::ranges::count_if(trace.call<GetDependencyView>().cards, [](const auto& card) { return card.critical; });
  };
  CHECK(critical() == 0);
  CHECK_FALSE(trace.call<ListChildren>({.groupBy = Grouping::Pipeline}).nodes.at(0).share);
  CHECK(trace.call<GetProfileStatus>().state == ProfileState::None);

  const PassTimes passes = trace.call<ListPassTimes>();
  REQUIRE(passes.rows.size() == 3);
  for (const TimeRow& row : passes.rows) CHECK((0 < row.timeNs && row.lowNs <= row.timeNs && row.timeNs <= row.highNs));
  const uint64_t total = sumOfTimes(passes.rows);
  CHECK(infoOf(passes).check.value_or(PartsCheck{}).partsNs == total);
  CHECK(trace.summary().performance.value_or(Performance{}).gpuTimeNs == total);
  // The second pass loads what the first stored, and the third stands alone.
  CHECK(critical() == (passes.rows[2].timeNs > passes.rows[0].timeNs + passes.rows[1].timeNs ? 1 : 2));

  const std::vector<PipelineTime> pipelines = trace.call<ListPipelineTimes>().rows;
  CHECK(sumOfTimes(pipelines) == total);
  CHECK(std::ranges::is_sorted(pipelines, std::greater(), &PipelineTime::share));
  const std::vector<Node> grouped = trace.call<ListChildren>({.groupBy = Grouping::Pipeline}).nodes;
  CHECK(std::ranges::equal(grouped, pipelines, [](const Node& node, const PipelineTime& row) {
    return node.path == row.path && node.share == row.share;
  }));
  const CommandTimes commands = trace.call<ListCommandTimes>({.node = passes.rows[0].path});
  CHECK(commands.total == 3);
  CHECK(commands.check.value_or(PartsCheck{}).wholeNs == passes.rows[0].timeNs);

  const ProfileTimeline timeline = trace.call<GetProfileTimeline>();
  CHECK(timeline.durationNs == total);
  CHECK(sumOfTimes(timeline.frames) == total);
  REQUIRE(timeline.tracks.size() == 2 + pipelines.size());
  CHECK(timeline.tracks[0].spans.at(1).startNs == passes.rows[0].timeNs);
  CHECK(labelsOf(timeline.tracks[1].spans) == Strings{"sum"});
  uint64_t ofPipelines = 0;
  for (const TimelineTrack& track : timeline.tracks) ofPipelines += track.pipeline ? sumOfTimes(track.spans) : 0;
  CHECK(ofPipelines == total);

  const uint64_t border = total - passes.rows[2].timeNs;
  const ProfileRange range = trace.call<GetProfileRange>({.startNs = border - 1, .endNs = border + 3});
  CHECK(labelsOf(range.passes) == Strings{"sum", passes.rows[1].label});
  CHECK(range.passes.at(0).share == 0.75);
  CHECK(sumOfTimes(range.pipelines) == 4);
}

TEST_CASE("a profile is cached beside its trace, and believed only for that trace on that device") {
  const test::TemporaryFolder folder;
  const std::string path = folder / "a.vkscope";
  const std::string cache = path + ".profile-cache";
  std::filesystem::copy_file(test::computeTrace(), path);
  const PassTimes measured = Trace(path).call<ListPassTimes>();
  CHECK_FALSE(infoOf(measured).cached);
  CHECK(test::readFile(path) == test::readFile(test::computeTrace()));
  const auto summarised = [&] {
    test::Served served(test::noDriver());
    served.call<OpenTrace>({.path = path});
    const std::optional<Performance> performance = served.call<GetSummary>({}).performance;
    CHECK(served.workers().empty());
    return performance ? std::optional(performance->gpuTimeNs) : std::nullopt;
  };
  CHECK(summarised() == sumOfTimes(measured.rows));

  SUBCASE("it is used, until a client asks afresh") {
    Trace again(path);
    const PassTimes cached = again.call<ListPassTimes>();
    CHECK(infoOf(cached).cached);
    CHECK(sumOfTimes(cached.rows) == sumOfTimes(measured.rows));
    const PassTimes afresh = again.call<ListPassTimes>({.afresh = true});
    CHECK_FALSE(infoOf(afresh).cached);
    CHECK(summarised() == sumOfTimes(afresh.rows));
  }
  SUBCASE("another device measures for itself, and leaves the first one's") {
    // lavapipe has its vector width in its name, but not in its cache's keys, and code of another width crashes it.
    test::Served other(test::Environment{{"LP_NATIVE_VECTOR_WIDTH", "128"}, {"MESA_SHADER_CACHE_DISABLE", "true"}});
    other.call<OpenTrace>({.path = path});
    const ProfileInfo info = infoOf(other.call<ListPassTimes>({}));
    if (info.device == infoOf(measured).device) SKIP_TEST("this CPU gives lavapipe only one vector width");
    CHECK_FALSE(info.cached);
    CHECK(sumOfTimes(Trace(path).call<ListPassTimes>().rows) == sumOfTimes(measured.rows));
  }
  SUBCASE("it is damaged") {
    Bytes bytes = test::readFile(cache);
    bytes.at(bytes.size() / 2) ^= 1;
    writeWholeFile(cache, bytes);
    CHECK_FALSE(summarised());
    CHECK_FALSE(infoOf(Trace(path).call<ListPassTimes>()).cached);
    CHECK(summarised());
  }
  SUBCASE("the trace is replaced") {
    Scene scene;
    std::filesystem::copy_file(captureLayers(scene), path, std::filesystem::copy_options::overwrite_existing);
    CHECK_FALSE(summarised());
  }
  SUBCASE("it cannot be written, and a link in its place is not followed") {
    std::filesystem::remove(cache);
    std::filesystem::create_symlink(path, cache);
    CHECK(Trace(path).call<ListPassTimes>().total == measured.total);
    CHECK(test::readFile(path) == test::readFile(test::computeTrace()));
    CHECK_FALSE(summarised());
  }
}

TEST_CASE("a profile that starts on opening reports its progress, and requests join it") {
  Scene scene;
  test::Served served;
  served.send<OpenTrace>({.path = captureLayers(scene), .profile = true});
  const auto joined = served.send<ListPassTimes>({});
  std::vector<ProfileStatus> heard;
  const ProfileStatus last = awaitEnd(served, &heard);
  CHECK(heard.front().state == ProfileState::Running);
  CHECK_FALSE(heard.front().profile);
  CHECK(last.state == ProfileState::Ready);
  CHECK(last.profile.value_or(ProfileInfo{}).passesWithCommands == 3);
  // One for the passes and one for the commands: neither was measured twice.
  CHECK(last.revision == 2);
  CHECK(served.receive(joined).value().total == 3);

  // Whichever mode the device allows, the profile says so.
  const ProfileInfo info = infoOf(served.call<ListPassTimes>({.mode = TimingMode::Overlapped}));
  CHECK((info.mode == TimingMode::Isolated) == std::ranges::any_of(info.notes, [](const std::string& note) {
          return note.starts_with("Passes are timed in");
        }));
}

// A background run whose worker stalls as it reads the driver's manifest, a named pipe that nobody writes.
struct StalledProfile {
  StalledProfile() {
    std::filesystem::copy_file(test::computeTrace(), folder / "a.vkscope");
    REQUIRE(mkfifo(manifest.c_str(), 0600) == 0);
    served.call<OpenTrace>({.path = folder / "a.vkscope"});
    CHECK(served.call<StartProfile>({}).state == ProfileState::Running);
  }

  // Later workers get the real driver.
  void mend() const {
    std::filesystem::remove(manifest);
    std::filesystem::create_symlink(environmentVariable("VK_DRIVER_FILES").value_or(""), manifest);
  }

  test::TemporaryFolder folder;
  std::string manifest = folder / "driver.json";
  test::Served served{{{"VK_DRIVER_FILES", manifest}}};
};

TEST_CASE("cancelling a profile leaves the session usable, and a failure is told to every client") {
  StalledProfile stalled;
  test::Served& served = stalled.served;
  // A request that has yet to join the run would start one of its own after the cancellation.
  bool joined = false;
  served.onProgress = [&](const ProgressParams& event) { joined |= event.value.kind == WorkDoneKind::Report; };
  const auto waiting = served.send<ListPassTimes>({});
  while (!joined) REQUIRE_FALSE(served.hear());
  CHECK_FALSE(served.call<GetSummary>({}).performance);
  CHECK(served.call<CancelProfile>({}).state == ProfileState::Cancelled);
  CHECK(served.receive(waiting).fault().code == FaultCode::Cancelled);

  stalled.mend();
  CHECK(served.call<VerifyReplay>({}).verdict == Verdict::Identical);
  CHECK(served.call<ListPassTimes>({}).total > 0);
  CHECK(served.call<GetProfileStatus>({}).state == ProfileState::Ready);

  served.call<UseDevice>({.device = "abacus"});
  CHECK(served.call<GetProfileStatus>({}).state == ProfileState::None);
  served.send<StartProfile>({});
  const ProfileStatus failed = awaitEnd(served);
  CHECK(failed.state == ProfileState::Failed);
  CHECK(failed.message.value_or("").find("abacus") != std::string::npos);
}

TEST_CASE("a background run that holds the device gives way to another request, and then goes on") {
  StalledProfile stalled;
  test::Served& served = stalled.served;
  while (served.workers().empty()) poll(nullptr, 0, 1);
  kill(served.workers().at(0), SIGSTOP);
  stalled.mend();
  CHECK(served.call<VerifyReplay>({}).verdict == Verdict::Identical);
  while (served.call<GetProfileStatus>({}).state == ProfileState::Running) poll(nullptr, 0, 10);
  CHECK(served.call<GetProfileStatus>({}).state == ProfileState::Ready);
}

TEST_CASE("a device with no timestamps, or no statistics, gives the rest and names what is missing") {
  for (const bool timed : {false, true}) {
    CAPTURE(timed);
    Scene scene;
    Trace trace(captureLayers(scene), {},
                test::Environment{{"VKSCOPE_TEST_LACKS", timed ? "statistics" : "timestamps"}});
    const PassTimes passes = trace.call<ListPassTimes>();
    CHECK(passes.total == (timed ? 3 : 0));
    CHECK(infoOf(passes).gpuTimeNs.has_value() == timed);
    CHECK(infoOf(passes).vertices == (timed ? std::nullopt : std::optional<uint64_t>(36)));
    CHECK_FALSE(infoOf(passes).missing.empty());
    const CounterTable table = trace.call<ListCounters>();
    CHECK(table.columns.at(timed ? 1 : 0).unavailable);
    CHECK(columnOf(table, timed ? "vertices" : "time") == Values(3, kNone));
    CHECK(columnOf(table, "overdraw") == Values{1.5, 3, kNone});
  }
}

}  // namespace
}  // namespace vkscope::scenes
