#include "plugins/replay/replay.h"

#include "plugins/replay/cache_methods.h"
#include "plugins/replay/verification.h"
#include "plugins/sdk/methods.h"
#include "protocol/parts/profiling.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

protocol::OpenedTrace describeSession(const Session& session) {
  protocol::OpenedTrace opened{.trace = session.id(), .path = session.path()};
  if (std::string device = session.device(); !device.empty()) opened.device = std::move(device);
  return opened;
}

// The newest verdict, which holds only while its worker is the session's.
struct LastReplay {
  std::mutex mutex;
  std::weak_ptr<engine::Worker> worker;
  std::optional<protocol::Verification> verification;
};

void chooseDevice(Context& context, Session& session, const std::string& device) {
  if (device == session.device()) return;
  session.useDevice(device);
  context.announce<protocol::ReplayChanged>({session.id()});
}

protocol::OpenedTrace openTrace(Context& context, const protocol::OpenTraceParams& params) {
  if (params.path.empty()) fail(ErrorCode::InvalidParams, "the trace's path is empty");
  const auto session = context.sessions().open(params.path, params.device.value_or(""), params.shared);
  if (params.device) chooseDevice(context, *session, *params.device);
  if (params.profile) context.call<protocol::StartProfile>({.trace = session->id()});
  return describeSession(*session);
}

protocol::TraceList listTraces(Context& context, const protocol::ListTracesParams& params) {
  protocol::TraceList list;
  for (const std::shared_ptr<Session>& session : context.sessions().all())
    if (onPage(params, list.total++)) list.traces.push_back(describeSession(*session));
  return list;
}

protocol::OpenedTrace useDevice(Context& context, const protocol::UseDeviceParams& params) {
  Session& session = context.session(params.trace);
  chooseDevice(context, session, params.device.value_or(""));
  return describeSession(session);
}

protocol::Empty closeTrace(Context& context, const protocol::CloseTraceParams& params) {
  context.sessions().close(context.session(params.trace));
  return {};
}

protocol::DeviceList listDevices(Context& context, const protocol::ListDevicesParams& params) {
  const bool withTrace = params.trace || !context.sessions().empty();
  // A worker of its own neither waits for the session's replay nor depends on the device that the session chose.
  engine::Worker worker(withTrace ? &context.session(params.trace).unedited().model() : nullptr, {});
  protocol::DeviceList list;
  for (const engine::DeviceInfo& device : worker.devices(context.beginLongWork()))
    if (onPage(params, list.total++)) list.devices.push_back(describeDevice(device));
  return list;
}

protocol::Verification verifyReplay(Context& context, const protocol::VerifyReplayParams& params) {
  // Only the trace's own shaders can give what the program produced.
  Session& session = context.session(params.trace).unedited();
  // Layers are fixed when an instance is made, and the session's later replays should not pay for this one.
  engine::Worker validating(&session.model(), {.device = session.device(), .validate = true});
  const std::shared_ptr<engine::Worker> own = session.worker();
  engine::Worker& worker = params.validate ? validating : *own;
  protocol::Verification found =
      describeVerification(session.model(), worker.verify(context.beginLongWork()), params.validate);
  if (own == session.worker()) {
    auto& last = session.state<LastReplay>();
    const std::scoped_lock lock(last.mutex);
    last.worker = own;
    last.verification = found;
    context.announce<protocol::ReplayChanged>({session.id()});
  }
  return found;
}

protocol::LastReplay lastReplay(Session& current, const protocol::GetLastReplayParams&) {
  Session& session = current.unedited();
  auto& last = session.state<LastReplay>();
  const std::scoped_lock lock(last.mutex);
  return {.device = describeSession(session).device,
          .verification = last.worker.lock() == session.worker() ? last.verification : std::nullopt};
}

}  // namespace

void addReplayMethods(Methods& methods) {
  methods.add<protocol::OpenTrace>(openTrace);
  methods.add<protocol::CloseTrace>(closeTrace);
  methods.add<protocol::ListTraces>(listTraces);
  methods.add<protocol::UseDevice>(useDevice);
  methods.add<protocol::ListDevices>(listDevices);
  methods.add<protocol::VerifyReplay>(verifyReplay);
  methods.add<protocol::GetLastReplay>(lastReplay);
  addCacheMethods(methods);
}

}  // namespace vkscope::plugins
