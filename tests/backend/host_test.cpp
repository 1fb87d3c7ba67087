#include "backend/host.h"

#include <doctest/doctest.h>

#include <future>

#include "backend/lane.h"
#include "plugins/replay/replay.h"
#include "protocol/parts/insights.h"
#include "protocol/parts/plugins.h"
#include "protocol/parts/position.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/shader_edit.h"
#include "protocol/parts/summary.h"
#include "tests/backend/examples.h"

namespace vkscope::backend {
namespace {

using plugins::Context;
using protocol::FaultCode;

// Fails with the code that it is sent.
struct Fail {
  static constexpr std::string_view name = "test/fail";  // NOLINT(readability-identifier-naming): a method's tag.
  using Params = protocol::MemoryTotal;
  using Result = protocol::Empty;
};

// Closes its own trace, then asks another plugin about it.
struct CloseAndCount {
  static constexpr std::string_view name = "test/count";  // NOLINT(readability-identifier-naming): a method's tag.
  using Params = protocol::GetSummaryParams;
  using Result = protocol::Overview;
};

void addTestMethods(plugins::Methods& methods) {
  methods.add<Fail>([](Context&, const Fail::Params& params) -> protocol::Empty {
    if (params.bytes) throw std::out_of_range("past the end");
    fail(static_cast<ErrorCode>(params.count), "as asked");
  });
  methods.add<CloseAndCount>([](Context& context, const CloseAndCount::Params& params) {
    context.call<protocol::CloseTrace>({.trace = params.trace});
    return context.call<protocol::GetSummary>({}).overview;
  });
}

TEST_CASE("each kind of failure has its own error code") {
  Host host({addTestMethods});
  const std::map<ErrorCode, int> codes{{ErrorCode::InvalidParams, -32602}, {ErrorCode::Io, 1001},
                                       {ErrorCode::BadTrace, 1002},        {ErrorCode::Unsupported, 1003},
                                       {ErrorCode::Device, 1004},          {ErrorCode::WorkerLost, 1005},
                                       {ErrorCode::Cancelled, -32800},     {ErrorCode::Internal, -32603}};
  for (const auto& [code, number] : codes) {
    const auto outcome = host.dispatch(Fail::name, encode(Fail::Params{.count = static_cast<uint64_t>(code)}), {});
    CHECK(static_cast<int>(outcome.fault().code) == number);
    CHECK(outcome.fault().message == "as asked");
  }
  const auto stray = host.dispatch(Fail::name, encode(Fail::Params{.bytes = 1}), {});
  CHECK(stray.fault().code == FaultCode::Internal);
  CHECK(stray.fault().message == "test/fail failed inside vkscope: past the end");
}

TEST_CASE("a plugin calls another about its own trace, among several and even once that is closed") {
  std::vector<Plugin> all = builtInPlugins();
  all.push_back(addTestMethods);
  Host host(all);
  host.call<protocol::OpenTrace>({.path = test::computeTrace()}, {});
  const std::string second = host.call<protocol::OpenTrace>({.path = test::computeTrace()}, {}).trace;
  CHECK(host.call<CloseAndCount>({.trace = second}, {}).dispatches == 3);
  CHECK_THROWS_AS(host.call<protocol::GetSummary>({.trace = second}, {}), Error);
}

TEST_CASE("a missing plugin and a clashing one are reported by the method's name") {
  Host host({plugins::addReplayMethods, addTestMethods});
  host.call<protocol::OpenTrace>({.path = test::computeTrace()}, {});
  CHECK_THROWS_WITH(host.call<CloseAndCount>({}, {}), "this build has no plugin that gives summary/get");
  CHECK_THROWS_WITH(Host({addTestMethods, addTestMethods}), "two plugins give the method test/fail");
}

TEST_CASE("rpc.discover describes exactly the methods that are registered") {
  Host host;
  const std::string document = host.call<protocol::Discover>({}, {}).text;
  std::vector<std::string_view> names = host.methods().names();
  names.insert(names.end(), {protocol::CancelRequest::name, protocol::Progress::name, protocol::PositionChanged::name,
                             protocol::ReplayChanged::name, protocol::ProfileChanged::name,
                             protocol::InsightsChanged::name, protocol::ShaderEdited::name});
  names.insert(names.end(),
               {protocol::PluginFailed::name, protocol::InitializePlugin::name, protocol::CheckByPlugin::name,
                protocol::TableByPlugin::name, protocol::PageByPlugin::name});
  for (const std::string_view name : names)
    CHECK_MESSAGE(document.find(text(R"({{"name":"{}","x-type")", name)) != std::string::npos, std::string(name));
  size_t described = 0;
  for (size_t at = 0; (at = document.find("\"x-type\"", at + 1)) != std::string::npos;) ++described;
  CHECK(described == names.size());
}

TEST_CASE("a lane keeps order, and goes on past a job that steps aside") {
  std::vector<int> order;
  std::promise<void> last;
  {
    Lane lane;
    lane.post([&](const Lane::StepAside& stepAside) {
      order.push_back(0);
      stepAside();
      last.get_future().wait();
      order.push_back(4);
    });
    for (const int number : {1, 2, 3}) lane.post([&order, number](const Lane::StepAside&) { order.push_back(number); });
    lane.post([&](const Lane::StepAside&) { last.set_value(); });
  }
  CHECK(order == std::vector{0, 1, 2, 3, 4});
}

TEST_CASE("a lane finishes more long jobs than it has threads") {
  std::atomic<int> done = 0;
  {
    std::mutex device;
    Lane lane;
    const std::scoped_lock busy(device);
    for (int i = 0; i < 500; ++i)
      lane.post([&](const Lane::StepAside& stepAside) {
        stepAside();
        const std::scoped_lock turn(device);
        ++done;
      });
  }
  CHECK(done == 500);
}

}  // namespace
}  // namespace vkscope::backend
