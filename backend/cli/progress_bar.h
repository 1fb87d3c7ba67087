// One line of progress on standard error, if that is a terminal. It is cleared at the end.
#pragma once

#include <algorithm>
#include <string>

#include "backend/cli/terminal.h"
#include "replay/base/text.h"

namespace vkscope::cli {

class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (!shown_.empty()) out_.status("");
  }

  void show(const std::string& message, double fraction) {
    const auto percentage = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * 100);
    std::string line;
    for (int step = 5; step <= 100; step += 5) line += step <= percentage ? "█" : "░";
    line += text(" {:3}%  {}", percentage, message);
    if (out_.interactive() && line != shown_) out_.status(shown_ = line);
  }

 private:
  Terminal out_{stderr};
  std::string shown_;
};

}  // namespace vkscope::cli
