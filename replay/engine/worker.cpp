#include "replay/engine/worker.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "replay/base/installation.h"
#include "replay/base/process.h"
#include "replay/capture/settings.h"
#include "replay/engine/packing.h"

namespace vkscope::engine {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick{50};
// A worker stops between batches when asked, and keeps its pipelines. One that is inside a long batch is killed.
constexpr std::chrono::seconds kCancelPatience{1};
constexpr const char* kHangVariable = "VKSCOPE_HANG_SECONDS";

uint32_t numberFrom(const char* variable, uint32_t byDefault, uint32_t least) {
  const std::string value = environmentVariable(variable).value_or(std::to_string(byDefault));
  uint32_t number = 0;
  const auto [end, problem] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (problem != std::errc() || end != value.data() + value.size() || number < least)
    fail(ErrorCode::InvalidParams, "{} must be a whole number from {} up, not \"{}\"", variable, least, value);
  return number;
}

void addToList(Command& command, const char* variable, const std::string& entry) {
  const std::optional<std::string> present = environmentVariable(variable);
  command.environment[variable] = present ? entry + ":" + *present : entry;
}

Command workerCommand(const model::Model* model) {
  Command command{{installation::worker()}};
  if (model) {
    command.arguments.push_back(model->reader().file().name());
    command.descriptors[kTraceDescriptor] = model->reader().file().descriptor();
  }
  // A driver that prints must not spoil our own output.
  command.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  command.environment[capture::kOutputVariable] = std::nullopt;
  // The loader ignores the VK_ADD_ variables when the user names drivers or layers outright.
  if (const auto driver = installation::embeddedDriver()) addToList(command, "VK_ADD_DRIVER_FILES", *driver);
  if (const auto layers = installation::validationLayerFolder())
    addToList(command, environmentVariable("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", *layers);
  if (const auto runtime = installation::newerCxxRuntime()) addToList(command, "LD_PRELOAD", *runtime);
  return command;
}

File fileOf(const model::CodeEdits& edits) {
  File file(memfd_create("vkscope-edits", MFD_CLOEXEC), "the edited shaders");
  if (!file.isOpen()) fail(ErrorCode::Io, "cannot start a worker: {}", systemReason());
  Bytes packed;
  for (const model::CodeEdit& edit : edits) {
    pack(edit.original, packed);
    pack(edit.code, packed);
  }
  file.write(packed);
  return file;
}

std::string progressText(Request::Kind kind, const Activity& activity) {
  if (kind == Request::Kind::Devices) return "Looking for devices";
  return activity.replay > 1 ? text("Replaying again to explain a difference ({})", activity.replay.load())
                             : "Replaying";
}

}  // namespace

struct Worker::Child {
  Child(const model::Model* model, const model::CodeEdits* edits) {
    std::array<int, 2> ends{};
    const File page(memfd_create("vkscope-activity", MFD_CLOEXEC), "the worker's page");
    if (!page.isOpen() || ftruncate(page.descriptor(), sizeof(Activity)) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      fail(ErrorCode::Io, "cannot start a worker: {}", systemReason());
    socket = File(ends[0], "the worker's socket");
    const File theirs(ends[1], "the worker's socket");
    activity.reset(Activity::map(page));
    Command command = workerCommand(model);
    command.descriptors[kSocketDescriptor] = theirs.descriptor();
    command.descriptors[kActivityDescriptor] = page.descriptor();
    const File code = fileOf(edits ? *edits : model::CodeEdits());
    command.descriptors[kEditsDescriptor] = code.descriptor();
    process = std::make_unique<Process>(command);
  }

  std::unique_ptr<Activity, void (*)(Activity*)> activity{nullptr, [](Activity* page) { munmap(page, sizeof *page); }};
  File socket;
  std::unique_ptr<Process> process;
};

Worker::Worker(const model::Model* model, WorkerOptions options) : model_(model), options_(std::move(options)) {}
Worker::~Worker() = default;

std::vector<DeviceInfo> Worker::devices(const Monitor& monitor) {
  return ask({Request::Kind::Devices}, monitor).devices;
}

DeviceInfo Worker::chosenDevice(const Monitor& monitor) {
  return ask({Request::Kind::ChosenDevice}, monitor).devices.at(0);
}

PlanResult Worker::run(const Plan& plan, const Monitor& monitor) {
  return ask({.kind = Request::Kind::Run, .plan = plan}, monitor).result;
}

Verification Worker::verify(const Monitor& monitor) { return ask({Request::Kind::Verify}, monitor).verification; }

CheckpointUse Worker::checkpointUse() const {
  const std::scoped_lock lock(useMutex_);
  return checkpoints_;
}

void Worker::noteCheckpoints(const CheckpointUse& use) {
  const std::scoped_lock lock(useMutex_);
  checkpoints_ = use;
}

// An empty plan carries the budget and replays nothing. A request that is under way still has the old one.
void Worker::trimCheckpoints(const Monitor& monitor) {
  const bool isIdle = std::unique_lock(turn_, std::try_to_lock).owns_lock();
  if (!isIdle || checkpointUse().peakBytes > 0) run({}, monitor);
}

Reply Worker::ask(Request request, const Monitor& monitor) {
  std::unique_lock turn(turn_, std::defer_lock);
  if (!monitor.cancelled() && !turn.try_lock()) {
    ++waiting_;
    while (!turn.try_lock_for(kTick) && !monitor.cancelled()) {
    }
    --waiting_;
  }
  if (!turn || monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");

  // One that died while it had nothing to do has cost no request.
  if (!child_ || child_->process->poll()) child_ = std::make_unique<Child>(model_, options_.edits);
  Activity& activity = *child_->activity;
  activity.node = model::kRoot;
  activity.fraction = 0;
  activity.replay = 0;
  activity.cancel = false;
  request.device = options_.device;
  request.validate = options_.validate;
  request.checkpointBytes = options_.checkpointBudget ? options_.checkpointBudget->load() : 0;

  std::optional<Reply> reply;
  if (send(child_->socket, request)) {
    try {
      await(request.kind, monitor);
    } catch (...) {
      noteCheckpoints({});
      child_.reset();  // Its reply would be taken for that of the next request.
      throw;
    }
    reply = receiveReply(child_->socket);
  }
  noteCheckpoints(reply && reply->error != ErrorCode::WorkerLost ? reply->checkpoints : CheckpointUse());
  if (!reply) lose(text("the replay worker {}", child_->process->wait().describe()));
  if (reply->error == ErrorCode::WorkerLost) lose(reply->message);
  if (const std::optional<ErrorCode> code = reply->error) throw Error(*code, reply->message);
  return std::move(*reply);
}

void Worker::await(Request::Kind kind, const Monitor& monitor) {
  Activity& activity = *child_->activity;
  const std::chrono::seconds patience(numberFrom(kHangVariable, 600, 1));
  std::pair<uint64_t, Clock::time_point> lastBeat{activity.heartbeat, Clock::now()};
  std::optional<Clock::time_point> cancelledAt;
  monitor.progress(progressText(kind, activity), 0);
  for (pollfd ready{child_->socket.descriptor(), POLLIN, 0}; poll(&ready, 1, kTick.count()) <= 0;) {
    if (activity.heartbeat != lastBeat.first) {
      lastBeat = {activity.heartbeat, Clock::now()};
      monitor.progress(progressText(kind, activity), activity.fraction);
    }
    if (!cancelledAt && monitor.cancelled()) {
      cancelledAt = Clock::now();
      activity.cancel = true;
    }
    if (cancelledAt && Clock::now() - *cancelledAt > kCancelPatience) fail(ErrorCode::Cancelled, "cancelled");
    if (Clock::now() - lastBeat.second > patience)
      lose(text("the driver did nothing for {} seconds (set {} to wait longer)", patience.count(), kHangVariable));
  }
}

void Worker::lose(const std::string& how) {
  const model::NodeIndex node = child_->activity->node;
  const api::Id creating = child_->activity->creating;
  child_.reset();
  std::string when = "before it began any command";
  if (model_ && node != model::kRoot && node < model_->tree().size())
    when = text("after it began {} ({})", model_->tree().path(node), model_->tree().label(node));
  if (model_ && creating) when = text("while creating {}, {}", model_->nameOf(creating), when);
  fail(ErrorCode::WorkerLost, "{} {}. Try again, or try another device.", how, when);
}

}  // namespace vkscope::engine
