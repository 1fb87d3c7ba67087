// The table on the device through which shaders translate the capture's addresses to this replay's.
#pragma once

#include "replay/engine/replay_device.h"
#include "replay/spirv/address_probe.h"

namespace vkscope::engine {

// It takes no memory until a shader needs it. The host changes it, so only while the device is idle.
class AddressTable {
 public:
  // With room for that many objects at a time.
  AddressTable(ReplayDevice& device, size_t objects);

  bool isInUse() const { return buffer_.has_value(); }
  // For the probe in a module, which holds the table's own address.
  spirv::AddressTable describe(const spirv::Module& module);
  // `liveAddressOf` gives zero for an object to leave out.
  void fill(const state::Addresses& addresses, const std::function<uint64_t(api::Id)>& liveAddressOf);

  // An address that a shader followed and that was in no object, since `forgetMiss`.
  std::optional<uint64_t> miss() const;
  void forgetMiss();

 private:
  std::span<spirv::AddressEntry> entries() const;

  ReplayDevice& device_;
  uint32_t capacity_;
  std::optional<device::OwnBuffer> buffer_;
};

}  // namespace vkscope::engine
