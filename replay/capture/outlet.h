// Where one process's captures go: a new file for each, and the status page that its launcher reads.
#pragma once

#include "replay/base/file.h"
#include "replay/capture/settings.h"

namespace vkscope::capture {

class Outlet {
 public:
  // Either path may be empty.
  Outlet(const std::string& output, const std::string& statusPath);
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet();

  // Absolute, since the program may change its folder.
  const std::string& output() const { return output_; }
  bool hasLauncher() const { return status_ != &unshared_; }
  Status& status() const { return *status_; }

  File createTrace();
  // The file that was created last will be written no more.
  void keepTrace() { unfinished_.clear(); }
  // Removes it, unless it was kept.
  void removeTrace() noexcept;

  // Tells the launcher, or else the user, why a capture failed.
  void complain(const char* reason) const noexcept;

 private:
  std::string output_;
  std::string base_;  // What this process's traces are named after, once it has one.
  uint64_t number_ = 0;
  std::string unfinished_;
  File statusFile_;
  Status unshared_{};
  Status* status_ = &unshared_;
};

}  // namespace vkscope::capture
