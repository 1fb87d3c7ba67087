#include <doctest/doctest.h>
#include <poll.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "protocol/parts/navigator.h"
#include "protocol/parts/summary.h"
#include "tests/backend/examples.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::test {
namespace {

using namespace protocol;

// A backend whose workers stall while they load the driver, as on a hung device: the driver's manifest is a named pipe
// that nobody writes. So a request that has started a worker is certain to be still running.
class Stalled {
 public:
  Stalled() {
    REQUIRE(mkfifo(manifest_.c_str(), 0600) == 0);
    served.call<OpenTrace>({.path = computeTrace()});
  }

  Pending<SaveResource> save() { return served.send<SaveResource>({.resource = "Result", .file = output()}); }

  int awaitWorker() const {
    for (pollfd answer{served.output(), POLLIN, 0}; served.workers().empty();)
      if (poll(&answer, 1, 1) > 0) FAIL("the request was answered with no worker running");
    return served.workers().at(0);
  }

  // Later workers get the real driver.
  void mend() const {
    std::filesystem::remove(manifest_);
    std::filesystem::create_symlink(environmentVariable("VK_DRIVER_FILES").value_or(""), manifest_);
  }

  std::string output() const { return folder_ / "result.bin"; }

 private:
  TemporaryFolder folder_;
  std::string manifest_ = folder_ / "driver.json";

 public:
  Served served{{{"VK_DRIVER_FILES", manifest_}}};
};

bool exists(int process) { return kill(process, 0) == 0; }

std::string mappingsOf(int process) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(process) + "/maps").rdbuf();
  return text.str();
}

TEST_CASE("when the worker is killed during a request, the client gets an error and its next request succeeds") {
  Stalled backend;
  const auto pending = backend.save();
  kill(backend.awaitWorker(), SIGKILL);
  const Fault fault = backend.served.receive(pending).fault();
  CHECK(fault.code == FaultCode::WorkerLost);
  CHECK_MESSAGE(fault.message.find("signal 9") != std::string::npos, fault.message);
  CHECK_FALSE(std::filesystem::exists(backend.output()));

  backend.mend();
  CHECK(backend.served.receive(backend.save()).value().bytes == 4 * kComputeCount);
  CHECK(readFile(backend.output()) == computeOutput());
}

TEST_CASE("queries are answered while the device is busy, and running and waiting requests can be cancelled") {
  Stalled backend;
  const auto running = backend.save();
  const int worker = backend.awaitWorker();
  const auto waiting = backend.served.send<VerifyReplay>({});
  CHECK(backend.served.call<GetSummary>({}).overview.dispatches == 3);
  CHECK(backend.served.call<FindNodes>({.kind = NodeKind::Submit}).total == 3);

  backend.served.cancel(waiting.id);
  CHECK(backend.served.receive(waiting).fault().code == FaultCode::Cancelled);
  CHECK(exists(worker));
  backend.served.cancel(running.id);
  CHECK(backend.served.receive(running).fault().code == FaultCode::Cancelled);
  CHECK_FALSE(exists(worker));

  backend.mend();
  CHECK(backend.served.call<VerifyReplay>({}).verdict == Verdict::Identical);
}

TEST_CASE("a backend leaves no worker behind") {
  Stalled backend;
  backend.save();
  const int worker = backend.awaitWorker();
  SUBCASE("when its client vanishes") {
    backend.served.closeOutput();
    backend.served.closeInput();
    CHECK(backend.served.wait().code == 0);
  }
  SUBCASE("when it is told to end") {
    kill(backend.served.processId(), SIGTERM);
    CHECK(backend.served.wait().signal == SIGTERM);
  }
  CHECK_FALSE(exists(worker));
}

TEST_CASE("only the worker loads Vulkan, and it lives from the first replay until its trace is closed") {
  Served served;
  served.call<OpenTrace>({.path = computeTrace()});
  served.call<GetSummary>({});
  CHECK(served.workers().empty());
  served.call<VerifyReplay>({});
  REQUIRE(served.workers().size() == 1);
  CHECK(mappingsOf(served.workers()[0]).find("libvulkan") != std::string::npos);
  CHECK(mappingsOf(served.processId()).find("libvulkan") == std::string::npos);
  served.call<CloseTrace>({});
  CHECK(served.workers().empty());
}

TEST_CASE("long work reports a beginning, rising progress and an end, and a query reports nothing") {
  Served served;
  std::vector<ProgressParams> events;
  served.onProgress = [&](const ProgressParams& event) { events.push_back(event); };
  served.call<OpenTrace>({.path = computeTrace()});
  served.call<GetSummary>({});
  CHECK(events.empty());

  const auto pending = served.send<VerifyReplay>({});
  REQUIRE(served.receive(pending));
  REQUIRE(events.size() >= 3);
  CHECK(events.front().value.kind == WorkDoneKind::Begin);
  CHECK(events.back().value.kind == WorkDoneKind::End);
  for (const ProgressParams& event : events) CHECK(event.token == pending.id);
  for (size_t i = 1; i + 1 < events.size(); ++i) {
    CHECK(events[i].value.kind == WorkDoneKind::Report);
    CHECK(events[i].value.percentage >= events[i - 1].value.percentage);
  }
}

}  // namespace
}  // namespace vkscope::test
