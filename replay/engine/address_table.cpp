#include "replay/engine/address_table.h"

#include <bit>

namespace vkscope::engine {
namespace {

using spirv::AddressEntry;

// The buffer holds the miss, then what stands in for nowhere, then the entries. A structure or a matrix that is read
// from nowhere takes more than its first word.
constexpr uint64_t kNowhere = 256;
constexpr uint64_t kEntries = uint64_t{1} << 20;

}  // namespace

// Each object adds at most two edges between entries.
AddressTable::AddressTable(ReplayDevice& device, size_t objects)
    : device_(device), capacity_(std::bit_ceil((objects * 2) + 1)) {}

spirv::AddressTable AddressTable::describe(const spirv::Module& module) {
  if (!buffer_) {
    buffer_.emplace(device_.on(), kEntries + (capacity_ * sizeof(AddressEntry)),
                    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
                    device::OwnBuffer::Place::Host);
    forgetMiss();
  }
  const bool canStore = !module.hasGraphicsStage() ||
                        (device_.features.vertexPipelineStoresAndAtomics && device_.features.fragmentStoresAndAtomics);
  const uint64_t start = buffer_->address();
  return {start + kEntries, capacity_, start + kNowhere, canStore ? start : 0};
}

std::span<AddressEntry> AddressTable::entries() const {
  if (!buffer_) return {};
  return {reinterpret_cast<AddressEntry*>(&buffer_->bytes()[kEntries]), capacity_};
}

void AddressTable::fill(const state::Addresses& addresses, const std::function<uint64_t(api::Id)>& liveAddressOf) {
  // How far each address moves. Buffers that share addresses share memory, in the replay too.
  state::RangeMap<uint64_t> moves;
  const auto add = [&](api::Id object, state::Range range) {
    if (const uint64_t live = liveAddressOf(object)) moves.set(range, live - range.offset);
  };
  for (const auto& [buffer, range] : addresses.buffers()) add(buffer, range);
  for (const auto& [structure, address] : addresses.structures()) add(structure, {address, 1});

  std::vector<AddressEntry> made{{0, 0}};
  moves.forEach([&](state::Range range, uint64_t move) {
    if (made.back().captured == range.offset) made.pop_back();
    made.push_back({range.offset, range.offset + move});
    made.push_back({state::endOf(range), 0});
  });
  made.resize(entries().size(), {UINT64_MAX, 0});
  std::ranges::copy(made, entries().begin());
}

std::optional<uint64_t> AddressTable::miss() const {
  const auto* logged = buffer_ ? reinterpret_cast<const AddressEntry*>(buffer_->bytes().data()) : nullptr;
  return logged && logged->live ? std::optional(logged->captured) : std::nullopt;
}

void AddressTable::forgetMiss() {
  if (buffer_) std::ranges::fill(buffer_->bytes().first(kEntries), 0);
}

}  // namespace vkscope::engine
