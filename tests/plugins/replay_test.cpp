#include <cstring>
#include <filesystem>

#include "plugins/replay/verification.h"
#include "replay/trace/format.h"
#include "tests/backend/examples.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/rewrite.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::FaultCode;
using protocol::OpenTrace;
using protocol::SaveResource;
using protocol::Verdict;

void checkFault(const protocol::Fault& fault, FaultCode code, const std::string& cause) {
  CHECK_MESSAGE(fault.code == code, fault.message);
  CHECK_MESSAGE(fault.message.find(cause) != std::string::npos, fault.message);
}

TEST_CASE("a file that is not a sound trace is refused with its cause, by a method and by a command") {
  const test::TemporaryFolder folder;
  const Bytes sound = test::readFile(test::computeTrace());
  Bytes newer = sound;
  newer[offsetof(trace::FileHeader, version)] += 1;
  Bytes corrupt = sound;
  corrupt[sizeof(trace::FileHeader) + sizeof(trace::ChunkHeader) + 1] ^= 1U;
  writeWholeFile(folder / "1", {});
  writeWholeFile(folder / "2", Bytes(100, 'x'));
  writeWholeFile(folder / "3", newer);
  writeWholeFile(folder / "4", corrupt);

  test::Served served;
  const auto check = [&](const std::string& path, FaultCode code, const std::string& cause) {
    const protocol::Fault fault = served.attempt<OpenTrace>({.path = path}).fault();
    checkFault(fault, code, cause);
    checkFault(fault, code, path);
    const Outcome outcome = runVkscope({"summary", path});
    CHECK(outcome.status == 2);
    CHECK(outcome.errors == "error: " + fault.message + "\n");
  };
  check(folder / "0", FaultCode::Io, "No such file");
  check(folder.path(), FaultCode::Io, "directory");
  check(folder / "1", FaultCode::BadTrace, "empty");
  check(folder / "2", FaultCode::BadTrace, "not a vkscope trace");
  check(folder / "3", FaultCode::BadTrace, "newer");
  check(folder / "4", FaultCode::BadTrace, "corrupt");
  checkFault(served.attempt<protocol::GetSummary>({}).fault(), FaultCode::InvalidParams, "no trace is open");
}

TEST_CASE("devices are listed with no trace, and ranked with one") {
  test::Served served;
  CHECK_FALSE(served.call<protocol::ListDevices>({}).devices.at(0).fit);
  served.call<OpenTrace>({.path = test::computeTrace(), .device = "no such GPU"});
  CHECK(served.call<protocol::ListDevices>({}).devices.at(0).fit == protocol::Fit::Exact);
  const auto past = served.call<protocol::ListDevices>({.offset = 1});
  CHECK(past.total == 1);
  CHECK(past.devices.empty());
  CHECK(served.attempt<protocol::VerifyReplay>({}).fault().message.find("no such GPU") != std::string::npos);
}

TEST_CASE("a save picks its node, mip, layer and format") {
  const test::TemporaryFolder folder;
  Scene scene;
  const Image image = scene.image("array", {.mips = 2, .layers = 2});
  const Words texels = sequence(64, 0x80000000, 0x010203);
  scene.clear(image, kRed).upload(image, texels, {.mip = 1, .layer = 1});
  Trace trace = scene.captureAndOpen();

  const std::string file = folder / "part.PNG";
  const auto saved = trace.call<SaveResource>({.resource = "array", .file = file, .mip = 1, .layer = 1});
  CHECK(test::pixelsOfPng(test::readFile(file)) == texels);
  CHECK(saved.bytes == std::filesystem::file_size(file));
  CHECK(saved.subresource == "mip 1, layer 1");
  CHECK(saved.image.value_or(protocol::ImageLayout{}).width == kSide / 2);
  CHECK(trace.words("array") == painted(kRed));
  const std::string clear = trace.paths(protocol::NodeKind::Transfer).at(0);
  CHECK(trace.words("array", {.at = clear, .mip = 1, .layer = 1}) == Words(64, kRed));
}

TEST_CASE("a save that cannot be done says why, and leaves every file as it was") {
  const test::TemporaryFolder folder;
  const std::string kept = folder / "trace.bin";
  std::filesystem::copy_file(test::computeTrace(), kept);
  test::Served served;
  served.call<OpenTrace>({.path = kept});
  const auto refusal = [&](const SaveResource::Params& params) { return served.attempt<SaveResource>(params).fault(); };

  checkFault(refusal({.resource = "Result", .file = folder / "a.jpg"}), FaultCode::InvalidParams, ".png, .exr, .npy");
  checkFault(refusal({.resource = "Result", .file = folder / "a.png"}), FaultCode::InvalidParams, "is a buffer");
  checkFault(refusal({.resource = "Result", .file = kept}), FaultCode::InvalidParams, "the trace itself");
  checkFault(refusal({.resource = "Reslut", .file = folder / "a.bin"}), FaultCode::InvalidParams, "Reslut");
  checkFault(refusal({.resource = "Result", .at = "", .file = folder / "a.bin"}), FaultCode::InvalidParams, "empty");
  checkFault(refusal({.resource = "Result", .at = "cb9", .file = folder / "a.bin"}), FaultCode::InvalidParams, "cb9");
  checkFault(refusal({.resource = "Result", .file = folder / "a.bin", .mip = 1}), FaultCode::InvalidParams, "buffer");
  checkFault(refusal({.resource = "Result", .file = folder / "none/a.bin"}), FaultCode::Io, "cannot write");
  CHECK(folder.names() == Strings{"trace.bin"});
  CHECK(test::readFile(kept) == test::readFile(test::computeTrace()));
}

TEST_CASE("a mismatch is status 1, and names the resource and the place as plain text") {
  Scene scene;
  const Words input = sequence(16, 1000);
  scene.dispatch({kAddShader, {storage(scene.bufferOf("input", input)), storage(scene.buffer("sum\x1b[2J"))}, {1}});
  const Trace sound = scene.captureAndOpen();
  Trace changed = withChangedInput(sound, input, sequence(16, 2000));

  const auto found = changed.call<protocol::VerifyReplay>();
  CHECK(found.verdict == Verdict::Mismatch);
  CHECK(found.mismatches.at(0).resource == "sum\x1b[2J");
  const Outcome outcome = runVkscope({"replay", changed.path()});
  CHECK(outcome.status == 1);
  CHECK(outcome.output.find(R"("sum\u001b[2J")") != std::string::npos);
  CHECK(outcome.output.find(changed.paths(protocol::NodeKind::Submit).at(0)) != std::string::npos);
  CHECK(outcome.output.find('\x1b') == std::string::npos);
}

TEST_CASE("a validation error is status 1, but only when validation is asked for") {
  Scene scene({.validation = Validation::Off});
  scene.fill(scene.buffer("buffer"), 1);
  const VkViewport flat{.width = 0, .height = 1, .maxDepth = 1};
  vkCmdSetViewport(scene.commandBuffer(), 0, 1, &flat);
  const std::string path = scene.capture();

  CHECK(runVkscope({"replay", path}).status == 0);
  const Outcome outcome = runVkscope({"replay", path, "--validate"});
  CHECK(outcome.status == 1);
  CHECK_MESSAGE(outcome.output.find("VUID-VkViewport-width-01770") != std::string::npos, outcome.output);
}

TEST_CASE("a trace that has lost its end never replays without saying so, and with nothing to compare is status 2") {
  const test::TemporaryFolder folder;
  const Bytes whole = test::readFile(test::computeTrace());
  // The first events only say what program this is.
  size_t end = sizeof(trace::FileHeader);
  for (trace::ChunkHeader chunk{.kind = trace::ChunkKind::Names}; chunk.kind != trace::ChunkKind::Events;) {
    std::memcpy(&chunk, &whole.at(end), sizeof chunk);
    end += sizeof chunk + chunk.storedSize;
  }
  writeWholeFile(folder / "early", ByteSpan(whole).first(end));
  writeWholeFile(folder / "late", ByteSpan(whole).first(whole.size() - 1));

  for (const auto& [name, status] : {std::pair{"early", 2}, std::pair{"late", 0}}) {
    const Outcome outcome = runVkscope({"replay", folder / name});
    CHECK(outcome.status == status);
    CHECK(outcome.output.starts_with(status ? "Unverified" : "Identical"));
    CHECK_MESSAGE(outcome.errors.starts_with("warning: the trace is cut short"), outcome.errors);
  }
}

TEST_CASE("instability and warnings do not count against a replay, and a mismatch comes before all else") {
  using plugins::verdictOn;
  const std::vector<engine::Difference> one(1);
  CHECK(verdictOn({}) == Verdict::Identical);
  CHECK(verdictOn({.resourcesWritten = 2, .bytesVerified = 4, .unchecked = {1}}) == Verdict::Identical);
  CHECK(verdictOn({.resourcesWritten = 1, .unstable = one}) == Verdict::Identical);
  CHECK(verdictOn({.resourcesWritten = 1, .bytesUndefined = 4}) == Verdict::Unverified);
  CHECK(verdictOn({.resourcesWritten = 1, .mismatches = one, .validation = {{.error = true}}}) == Verdict::Mismatch);
  CHECK(verdictOn({.validation = {{.error = false}}}) == Verdict::Identical);
  CHECK(verdictOn({.bytesVerified = 4, .tolerated = one}) == Verdict::WithinTolerance);
  CHECK(verdictOn({.bytesVerified = 4, .inconclusive = {1}}) == Verdict::WithinTolerance);
  CHECK(verdictOn({.bytesVerified = 4, .inconclusive = {1}, .resultsInconclusive = true}) == Verdict::Unverified);
  CHECK(verdictOn({.validation = {{.error = false}, {.error = true}}}) == Verdict::Invalid);
}

}  // namespace
}  // namespace vkscope::scenes
