// Measures a session's profile, for requests and in the background, and tells every client how that goes.
#pragma once

#include <condition_variable>
#include <thread>

#include "plugins/profiling/profile_cache.h"

namespace vkscope::plugins {

// Safe to use from several threads. One of them measures at a time; the others follow its progress, and then measure
// only what they still lack.
class Profiler {
 public:
  static Profiler& of(Context& context, Session& session);

  Profiler() = default;
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  // Cancels the background run, and waits for it.
  ~Profiler();

  // These need no device and wait for none.

  // Null when there is none. One from the cache is for the device that the session's choice meant last time.
  std::shared_ptr<const Profile> known();
  protocol::ProfileStatus status();
  // For the next measurement. The old profile stays until there is a new one.
  void choose(std::optional<protocol::TimingMode> mode, bool afresh);
  void start(bool commands);
  void cancel();

  // With the passes measured on the session's device, and the commands of those that are listed.
  std::shared_ptr<const Profile> measure(const Monitor& monitor, const std::vector<model::NodeIndex>& commandsOf = {});

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Errand;
  enum class Job : uint8_t { None, Device, Passes, Commands };

  void followDevice();
  void adopt(std::shared_ptr<Profile> profile);
  protocol::ProfileStatus describe() const;
  void announce() const;

  void beginRun();
  void runInBackground();
  std::shared_ptr<const Profile> pursue(Lock& lock, Errand& errand);
  Job nextJob(const Errand& errand) const;
  bool stopped(const Errand& errand) const;
  void takeTurn(Lock& lock, Errand& errand, Job job);
  Monitor monitorFor(Errand& errand, Job job, const engine::Worker& worker);
  std::shared_ptr<Profile> carryOut(Job job, const Errand& errand, engine::Worker& worker, const Monitor& monitor,
                                    const std::shared_ptr<const Profile>& before, bool overlap) const;

  Session* session_ = nullptr;
  Events* events_ = nullptr;
  std::optional<ProfileCache> cache_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::weak_ptr<engine::Worker> worker_;  // What follows is about its device.
  std::shared_ptr<const Profile> profile_;
  std::optional<protocol::ProfileInfo> info_;
  // Once the worker has named it: a profile with no figures, or the cache's for that device and driver.
  std::shared_ptr<const Profile> device_;
  protocol::TimingMode mode_ = protocol::TimingMode::Isolated;
  bool afresh_ = false;
  uint64_t revision_ = 0;
  uint64_t generation_ = 0;  // Rises when what is being measured is no longer wanted.
  uint64_t cancellations_ = 0;

  bool busy_ = false;
  uint32_t requests_ = 0;  // Those that measure, or wait to.
  std::string message_;
  double fraction_ = 0;
  std::optional<protocol::ProfileState> ending_;  // Of the last run, unless it succeeded.

  std::thread background_;
  bool inBackground_ = false;
  std::optional<bool> startWanted_;  // With commands or without, until the background run takes it up.
};

}  // namespace vkscope::plugins
