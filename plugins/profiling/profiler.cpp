#include "plugins/profiling/profiler.h"

#include <algorithm>
#include <atomic>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/terms.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

using Clock = std::chrono::steady_clock;
using model::NodeIndex;
using protocol::ProfileState;

constexpr std::chrono::milliseconds kTick{20};
// Of a run that goes on to the commands.
constexpr double kPassesPart = 0.4;

// The passes that hold one dispatch or transfer, or no command, need no more measuring.
void addPlainCommands(const model::Tree& tree, Measured& measured) {
  for (const engine::Measurement& row : measured.passes.rows) {
    const std::vector<NodeIndex> commands = commandsOf(tree, row.node);
    if (commands.empty()) measured.commands[row.node] = {};
    if (commands.size() != 1 || tree[row.node].pass == model::PassKind::Render) continue;
    engine::Measurement& command = (measured.commands[row.node] = {row}).front();
    command.node = commands.front();
    command.overlappedNs.clear();
  }
}

// The client's choice, which outlasts edits of shaders.
struct ChosenMode {
  std::atomic<protocol::TimingMode> mode = protocol::TimingMode::Isolated;
};

// Edited shaders have no cache.
std::vector<Measured> cachedIn(const std::optional<ProfileCache>& cache) {
  return cache ? cache->read() : std::vector<Measured>();
}

}  // namespace

// What one request, or the background run, is after.
struct Profiler::Errand {
  const Monitor& monitor;
  uint64_t cancellations = 0;
  std::vector<NodeIndex> commandsOf;
  bool allCommands = false;
  bool inBackground = false;
  // How long the background run keeps another request from the device. It doubles each time, so that the run ends.
  Clock::duration patience = std::chrono::seconds(2);
  std::optional<Clock::time_point> wantedSince;
  bool hasDevice = false;   // Until then it is one of those that want it.
  bool superseded = false;  // Its job was stopped, and is to be tried again.

  std::vector<NodeIndex> lacking(const Profile& profile) const {
    std::vector<NodeIndex> passes;
    if (allCommands)
      for (const engine::Measurement& row : profile.passes.rows) passes.push_back(row.node);
    std::ranges::copy(commandsOf, std::back_inserter(passes));
    std::erase_if(passes, [&](NodeIndex pass) { return profile.findCommands(pass) || !profile.findPass(pass); });
    return passes;
  }
};

Profiler& Profiler::of(Context& context, Session& session) {
  auto& profiler = session.state<Profiler>();
  Lock lock(profiler.mutex_);
  if (!profiler.session_) {
    profiler.session_ = &session;
    profiler.events_ = &context.events();
    if (session.edits().empty()) profiler.cache_.emplace(session.model(), session.path());
  }
  lock.unlock();
  profiler.choose(std::nullopt, false);
  return profiler;
}

Profiler::~Profiler() {
  if (!background_.joinable()) return;
  cancel();
  background_.join();
}

void Profiler::followDevice() {
  const std::shared_ptr<engine::Worker> worker = session_->worker();
  if (worker_.lock() == worker) return;
  worker_ = worker;
  ++generation_;
  device_ = nullptr;
  ending_.reset();
  const std::string choice = session_->device();
  const bool isName = choice.find_first_not_of("0123456789") != std::string::npos;
  for (Measured& each : cachedIn(cache_)) {
    const bool named = isName && fold(each.device + " " + each.driver).find(fold(choice)) != std::string::npos;
    if (named || std::ranges::count(each.choices, choice) > 0)
      return adopt(std::make_shared<Profile>(Profile{std::move(each), true}));
  }
  adopt(nullptr);
}

void Profiler::adopt(std::shared_ptr<Profile> profile) {
  if (profile || profile_) ++revision_;
  if (profile) profile->wantedMode = mode_;
  info_ = profile ? std::optional(describeProfile(*profile)) : std::nullopt;
  profile_ = std::move(profile);
}

protocol::ProfileStatus Profiler::describe() const {
  protocol::ProfileStatus status{.state = ending_.value_or(profile_ ? ProfileState::Ready : ProfileState::None),
                                 .revision = session_->revision(revision_),
                                 .profile = info_};
  if (!ending_ && (inBackground_ || requests_ > 0)) {
    status.state = ProfileState::Running;
    status.percentage = static_cast<uint32_t>(fraction_ * 100);
  }
  if (status.percentage || status.state == ProfileState::Failed) status.message = message_;
  return status;
}

void Profiler::announce() const {
  if (!session_->isCurrent()) return;
  events_->announce(protocol::notification<protocol::ProfileChanged>({session_->id(), describe()}));
}

std::shared_ptr<const Profile> Profiler::known() {
  const std::scoped_lock lock(mutex_);
  followDevice();
  return profile_;
}

protocol::ProfileStatus Profiler::status() {
  const std::scoped_lock lock(mutex_);
  followDevice();
  return describe();
}

void Profiler::choose(std::optional<protocol::TimingMode> mode, bool afresh) {
  const std::scoped_lock lock(mutex_);
  followDevice();
  if (afresh) {
    afresh_ = true;
    ++generation_;
  }
  std::atomic<protocol::TimingMode>& chosen = session_->unedited().state<ChosenMode>().mode;
  if (mode) chosen = *mode;
  const protocol::TimingMode before = std::exchange(mode_, chosen.load());
  if (mode_ == before || !profile_) return;
  adopt(std::make_shared<Profile>(*profile_));
  announce();
}

void Profiler::beginRun() {
  if (!ending_ && (inBackground_ || requests_ > 0)) return;
  ending_.reset();
  message_ = "Starting";
  fraction_ = 0;
}

void Profiler::start(bool commands) {
  const std::scoped_lock lock(mutex_);
  followDevice();
  startWanted_ = commands || startWanted_.value_or(false);
  beginRun();
  if (!std::exchange(inBackground_, true)) {
    // An earlier thread has nothing left to do but to return.
    if (background_.joinable()) background_.join();
    background_ = std::thread([this] { runInBackground(); });
  }
  announce();
}

void Profiler::cancel() {
  const std::scoped_lock lock(mutex_);
  if (!inBackground_ && requests_ == 0) return;
  ++cancellations_;
  startWanted_.reset();
  afresh_ = false;
  ending_ = ProfileState::Cancelled;
  changed_.notify_all();
  announce();
}

void Profiler::runInBackground() {
  const Monitor silent;
  Lock lock(mutex_);
  while (const std::optional<bool> commands = std::exchange(startWanted_, std::nullopt)) {
    Errand errand{.monitor = silent, .cancellations = cancellations_, .allCommands = *commands, .inBackground = true};
    try {
      pursue(lock, errand);
    } catch (const std::exception&) {
      continue;  // The status says how it ended.
    }
  }
  inBackground_ = false;
  announce();
}

std::shared_ptr<const Profile> Profiler::measure(const Monitor& monitor, const std::vector<NodeIndex>& commandsOf) {
  Lock lock(mutex_);
  followDevice();
  Errand errand{.monitor = monitor, .cancellations = cancellations_, .commandsOf = commandsOf};
  if (nextJob(errand) == Job::None) return profile_;
  beginRun();
  ++requests_;
  announce();
  const auto leave = [&] {
    --requests_;
    announce();
  };
  try {
    std::shared_ptr<const Profile> profile = pursue(lock, errand);
    leave();
    return profile;
  } catch (...) {
    if (requests_ == 1 && !inBackground_) afresh_ = false;
    leave();
    throw;
  }
}

Profiler::Job Profiler::nextJob(const Errand& errand) const {
  if (!device_) return Job::Device;
  if (!profile_ || afresh_ || (mode_ == protocol::TimingMode::Overlapped && !profile_->askedForOverlap))
    return Job::Passes;
  return errand.lacking(*profile_).empty() ? Job::None : Job::Commands;
}

bool Profiler::stopped(const Errand& errand) const {
  return errand.cancellations != cancellations_ || (errand.inBackground && !session_->isCurrent());
}

// The lock is held on entry and on every way out.
std::shared_ptr<const Profile> Profiler::pursue(Lock& lock, Errand& errand) {
  while (true) {
    if (stopped(errand)) fail(ErrorCode::Cancelled, "the profiling was cancelled");
    followDevice();
    const Job job = nextJob(errand);
    if (job == Job::None) return profile_;
    if (!busy_ && !(errand.inBackground && (requests_ > 0 || session_->worker()->wanted()))) {
      takeTurn(lock, errand, job);
      continue;
    }
    // A client's connection may be slow to take progress, and nobody else should wait for that.
    const std::string message = message_;
    const double fraction = fraction_;
    lock.unlock();
    errand.monitor.progress(message, fraction);
    const bool cancelled = errand.monitor.cancelled();
    lock.lock();
    if (cancelled) fail(ErrorCode::Cancelled, "cancelled");
    changed_.wait_for(lock, kTick);
  }
}

void Profiler::takeTurn(Lock& lock, Errand& errand, Job job) {
  const std::shared_ptr<engine::Worker> worker = worker_.lock();
  if (!worker) return;
  const uint64_t generation = generation_;
  const bool overlap = mode_ == protocol::TimingMode::Overlapped;
  const std::shared_ptr<const Profile> before = job == Job::Passes && (afresh_ || !profile_) ? device_ : profile_;
  const Monitor monitor = monitorFor(errand, job, *worker);
  busy_ = true;
  lock.unlock();
  std::shared_ptr<Profile> made;
  std::optional<Error> failure;
  try {
    made = carryOut(job, errand, *worker, monitor, before, overlap);
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(ErrorCode::Internal, text("profiling failed inside vkscope: {}", error.what()));
  }
  lock.lock();
  busy_ = false;
  changed_.notify_all();
  followDevice();
  if (generation != generation_ || (failure && errand.superseded)) return;
  if (failure) {
    if (failure->code() != ErrorCode::Cancelled && !stopped(errand)) {
      ending_ = ProfileState::Failed;
      message_ = failure->what();
      afresh_ = false;
    }
    throw Error(*failure);
  }

  if (!stopped(errand)) ending_.reset();
  if (job == Job::Device) {
    device_ = std::make_shared<Profile>(Profile{{made->device, made->driver, made->software, made->choices}});
    // What was shown before the device had spoken may be another's.
    if (profile_ && profile_->device == made->device && profile_->driver == made->driver) return;
    if (!made->cached) made = nullptr;
  }
  if (job == Job::Passes) afresh_ = false;
  adopt(std::move(made));
  announce();
}

Monitor Profiler::monitorFor(Errand& errand, Job job, const engine::Worker& worker) {
  errand.hasDevice = errand.superseded = false;
  errand.wantedSince.reset();
  const bool goesOn = errand.allCommands || !errand.commandsOf.empty();
  const double from = job == Job::Commands ? std::min(fraction_, kPassesPart) : 0;
  const double to = job == Job::Device ? 0 : job == Job::Passes && goesOn ? kPassesPart : 1;
  const char* message = job == Job::Device   ? "Looking for the device"
                        : job == Job::Passes ? "Timing the passes"
                                             : "Timing the commands";
  const auto progress = [this, &errand, message, from, to](const std::string&, double part) {
    const double fraction = from + ((to - from) * std::clamp(part, 0.0, 1.0));
    errand.hasDevice = true;
    errand.monitor.progress(message, fraction);
    const std::scoped_lock lock(mutex_);
    if (stopped(errand) || (message_ == message && std::abs(fraction - fraction_) < 0.01)) return;
    ending_.reset();
    message_ = message;
    fraction_ = fraction;
    announce();
  };
  const auto cancelled = [this, &errand, &worker, generation = generation_] {
    if (errand.monitor.cancelled()) return true;
    const std::scoped_lock lock(mutex_);
    if (stopped(errand) || errand.superseded) return true;
    followDevice();
    errand.superseded = generation != generation_;
    if (!errand.inBackground || !errand.hasDevice || requests_ > 0 || !worker.wanted()) {
      errand.wantedSince.reset();
    } else if (Clock::now() - errand.wantedSince.emplace(errand.wantedSince.value_or(Clock::now())) > errand.patience) {
      errand.patience *= 2;
      errand.superseded = true;
    }
    return errand.superseded;
  };
  return {progress, cancelled};
}

// Without the lock.
std::shared_ptr<Profile> Profiler::carryOut(Job job, const Errand& errand, engine::Worker& worker,
                                            const Monitor& monitor, const std::shared_ptr<const Profile>& before,
                                            bool overlap) const {
  if (job == Job::Device) {
    const engine::DeviceInfo device = worker.chosenDevice(monitor);
    auto made = std::make_shared<Profile>(Profile{{device.name, device.driver, device.type == "cpu"}});
    for (Measured& each : cachedIn(cache_))
      if (each.device == device.name && each.driver == device.driver) *made = {std::move(each), true};
    if (std::ranges::count(made->choices, session_->device()) == 0) {
      made->choices.push_back(session_->device());
      if (cache_ && made->cached) cache_->store(*made);
    }
    return made;
  }

  const model::Tree& tree = session_->model().tree();
  auto made = std::make_shared<Profile>(*before);
  engine::MeasureRequest request{.overlapped = overlap && job == Job::Passes};
  if (job == Job::Commands) request.commandsOf = errand.lacking(*before);
  engine::PlanResult result = worker.run({.measure = request}, monitor);
  if (job == Job::Passes) {
    made->passes = std::move(result.measurements);
    std::ranges::sort(made->passes.rows, {}, &engine::Measurement::node);
    made->askedForOverlap = overlap;
    made->cached = false;
    made->warnings = allWarnings(session_->model(), result.warnings);
    addPlainCommands(tree, *made);
  } else {
    for (const NodeIndex pass : request.commandsOf) made->commands[pass] = {};
    for (engine::Measurement& row : result.measurements.rows)
      made->commands[passAround(tree, row.node)].push_back(std::move(row));
    for (const std::string& warning : result.warnings)
      if (!std::ranges::count(made->warnings, warning)) made->warnings.push_back(warning);
  }
  if (cache_) cache_->store(*made);
  return made;
}

}  // namespace vkscope::plugins
