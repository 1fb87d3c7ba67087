// The stores of attachments that nothing reads, which two rules divide between them.
#pragma once

#include "plugins/insights/bandwidth/render_passes.h"

namespace vkscope::plugins::insights {

struct WastedStore {
  const PassInstance* pass = nullptr;
  AttachmentGroup attachments;
  model::Fate fate;
  bool resolved = false;  // The pass resolves the attachment to another.

  // Complete but for its message.
  Finding finding(const model::Tree& tree) const;
};

class WastedStores {
 public:
  explicit WastedStores(const Analysis& analysis);

  const std::vector<WastedStore>& all() const { return all_; }

 private:
  std::vector<WastedStore> all_;
};

bool isNeverRead(const model::Fate& fate);

}  // namespace vkscope::plugins::insights
