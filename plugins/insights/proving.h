// One request's work on the device: the profile, the rules that need one, and the fixes, as one rising progress.
#pragma once

#include "plugins/insights/device.h"
#include "plugins/insights/selection.h"

namespace vkscope::plugins::insights {

class Proving {
 public:
  // It begins long work.
  Proving(Context& context, Session& session, bool measure);
  Proving(const Proving&) = delete;
  Proving& operator=(const Proving&) = delete;

  const std::string& deviceName() const { return device_.name; }

  void proveAll(const Selection& selection, bool profileFirst);
  void proveOne(const Insight& insight);

 private:
  void beginStep(std::string title, double from, double share);
  // Why no device can be used, if so.
  const std::optional<std::string>& obstacle();

  const Monitor& whole_;
  Ledger& ledger_;
  bool measure_;
  std::string title_;
  double from_ = 0;
  double share_ = 0;
  Caller caller_;
  Context context_;
  Device device_;
  bool askedDevice_ = false;
  std::optional<std::string> obstacle_;
};

}  // namespace vkscope::plugins::insights
