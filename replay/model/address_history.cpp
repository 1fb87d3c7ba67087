#include "replay/model/address_history.h"

#include <set>

namespace vkscope::model {

const state::Addresses& AddressCursor::at(api::Id device, NodeIndex node) {
  if (applied_ > 0 && changes_[applied_ - 1].node > node) {
    applied_ = 0;
    devices_.clear();
  }
  for (; applied_ < changes_.size() && changes_[applied_].node <= node; ++applied_) {
    const AddressChange& change = changes_[applied_];
    state::Addresses& addresses = devices_[change.device];
    switch (change.kind) {
      case AddressChange::Kind::Buffer: addresses.addBuffer(change.object, change.addresses); break;
      case AddressChange::Kind::Structure: addresses.addStructure(change.object, change.addresses.offset); break;
      case AddressChange::Kind::Gone: addresses.erase(change.object); break;
    }
  }
  return devices_[device];
}

size_t AddressCursor::peak() const {
  std::set<api::Id> alive;
  size_t most = 0;
  for (const AddressChange& change : changes_) {
    if (change.kind == AddressChange::Kind::Gone)
      alive.erase(change.object);
    else
      alive.insert(change.object);
    most = std::max(most, alive.size());
  }
  return most;
}

}  // namespace vkscope::model
