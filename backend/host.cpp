#include "backend/host.h"

#include "backend/external/roster.h"
#include "plugins/browse/browse.h"
#include "plugins/compare/compare.h"
#include "plugins/dependencies/dependencies.h"
#include "plugins/insights/check/check.h"
#include "plugins/insights/insights.h"
#include "plugins/inspector/inspector.h"
#include "plugins/memory/memory.h"
#include "plugins/navigator/navigator.h"
#include "plugins/profiling/profiling.h"
#include "plugins/replay/replay.h"
#include "plugins/shaders/edit/edit.h"
#include "plugins/shaders/shaders.h"
#include "plugins/shaders/threads.h"
#include "plugins/summary/summary.h"
#include "protocol/parts/connection.h"

namespace vkscope::backend {
namespace {

using protocol::Fault;
using protocol::FaultCode;

FaultCode faultCodeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::InvalidParams: return FaultCode::InvalidParams;
    case ErrorCode::Io: return FaultCode::Io;
    case ErrorCode::BadTrace: return FaultCode::BadTrace;
    case ErrorCode::Unsupported: return FaultCode::Unsupported;
    case ErrorCode::Device: return FaultCode::Device;
    case ErrorCode::WorkerLost: return FaultCode::WorkerLost;
    case ErrorCode::Cancelled: return FaultCode::Cancelled;
    case ErrorCode::Internal: break;
  }
  return FaultCode::Internal;
}

}  // namespace

std::vector<Plugin> builtInPlugins() {
  return {plugins::addReplayMethods,  plugins::addSummaryMethods,       plugins::addNavigatorMethods,
          plugins::addMemoryMethods,  plugins::addDependencyMethods,    plugins::addProfilingMethods,
          plugins::addInsightMethods, plugins::addCheckMethods,         plugins::addInspectorMethods,
          plugins::addShaderMethods,  plugins::shaders::addEditMethods, plugins::shaders::addThreadMethods,
          plugins::addBrowseMethods,  plugins::addCompareMethods};
}

Host::Host(const std::vector<Plugin>& plugins, const external::Setup& setup)
    : external_(std::make_unique<external::Roster>(*this, methods_, events_, setup)) {
  methods_.add<protocol::Discover>(
      [this](plugins::Context& context, const protocol::DiscoverParams&) { return external_->describe(context); });
  for (const Plugin addMethods : plugins) addMethods(methods_);
  external_->start();
}

Host::~Host() { external_->stop(); }

protocol::Outcome<protocol::Json> Host::dispatch(std::string_view method, const protocol::Json& params,
                                                 const plugins::Caller& caller,
                                                 std::shared_ptr<plugins::Session> subject) {
  if (caller.monitor.cancelled()) return Fault{FaultCode::Cancelled, "the request was cancelled before it began"};
  try {
    const plugins::Context whole(methods_, sessions_, events_, caller);
    plugins::Context context = subject ? plugins::Context(whole, std::move(subject)) : whole;
    const plugins::Methods::Entry* entry = methods_.find(method);
    return entry ? entry->json(context, params) : external_->forward(context, method, params);
  } catch (const Error& error) {
    return Fault{faultCodeOf(error.code()), error.what()};
  } catch (const std::exception& error) {
    return Fault{FaultCode::Internal, text("{} failed inside vkscope: {}", method, error.what())};
  }
}

}  // namespace vkscope::backend
