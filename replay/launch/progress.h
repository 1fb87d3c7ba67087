// Reads the status page, on which the layer tells how far the program has come.
#pragma once

#include <string>
#include <vector>

#include "replay/base/file.h"
#include "replay/capture/settings.h"

namespace vkscope::launch {

// A copy of capture::Status at one moment.
struct Progress {
  uint64_t instances = 0;
  uint64_t devices = 0;
  uint64_t frames = 0;
  uint64_t submits = 0;
  uint64_t capturesBegun = 0;
  uint64_t capturesEnded = 0;
  bool sawLabelInCommandBuffer = false;
  bool programAskedInVain = false;
  uint64_t triggersLeft = 0;
  std::vector<std::string> queueLabels;
  std::string error;
};

class StatusPage {
 public:
  // Creates the file.
  explicit StatusPage(const std::string& path);
  StatusPage(const StatusPage&) = delete;
  StatusPage& operator=(const StatusPage&) = delete;
  ~StatusPage();

  Progress read() const;
  // To every process of the run.
  void send(capture::Trigger trigger) const;
  // Any process that has the layer loaded.
  std::optional<int> user() const;

 private:
  File file_;
  void* mapping_ = nullptr;
};

}  // namespace vkscope::launch
