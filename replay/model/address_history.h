// Which device addresses the program's objects had, from one end of a trace to the other.
#pragma once

#include "replay/model/tree.h"
#include "replay/state/addresses.h"

namespace vkscope::model {

// It holds for every step from `node` on. An address may be given again once its object has gone.
struct AddressChange {
  enum class Kind : uint8_t { Buffer, Structure, Gone };

  NodeIndex node;
  api::Id device;
  api::Id object;
  Kind kind;
  state::Range addresses{};
};

// Going forward costs only the changes on the way. The changes must outlive it.
class AddressCursor {
 public:
  explicit AddressCursor(std::span<const AddressChange> changes) : changes_(changes) {}

  // Valid until the next call.
  const state::Addresses& at(api::Id device, NodeIndex node);
  // Equal for two calls of `at` that gave the same addresses.
  size_t revision() const { return applied_; }
  // The most objects that have an address at one time.
  size_t peak() const;

 private:
  std::span<const AddressChange> changes_;
  size_t applied_ = 0;
  std::map<api::Id, state::Addresses> devices_;
};

}  // namespace vkscope::model
