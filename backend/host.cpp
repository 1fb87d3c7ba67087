#include "backend/host.h"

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
#include "protocol/parts/openrpc.h"
#include "protocol/spelling.h"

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
          plugins::addShaderMethods,  plugins::shaders::addEditMethods, plugins::shaders::addThreadMethods};
}

Host::Host(const std::vector<Plugin>& plugins) {
  methods_.add<protocol::Discover>(
      [](plugins::Context&, const protocol::DiscoverParams&) { return protocol::openRpcDocument(); });
  for (const Plugin addMethods : plugins) addMethods(methods_);
}

protocol::Outcome<protocol::Json> Host::dispatch(std::string_view method, const protocol::Json& params,
                                                 const plugins::Caller& caller) {
  const plugins::Methods::Entry* entry = methods_.find(method);
  if (!entry)
    return Fault{FaultCode::MethodNotFound, text("there is no method \"{}\"{}", protocol::shortened(method),
                                                 protocol::suggestion(method, methods_.names()))};
  if (caller.monitor.cancelled()) return Fault{FaultCode::Cancelled, "the request was cancelled before it began"};
  try {
    plugins::Context context(methods_, sessions_, events_, caller);
    return entry->json(context, params);
  } catch (const Error& error) {
    return Fault{faultCodeOf(error.code()), error.what()};
  } catch (const std::exception& error) {
    return Fault{FaultCode::Internal, text("{} failed inside vkscope: {}", method, error.what())};
  }
}

}  // namespace vkscope::backend
