// A trace's resources as the memory methods show them, described once so that a filter can follow each keystroke.
#pragma once

#include "plugins/sdk/session.h"
#include "protocol/parts/memory.h"
#include "replay/model/memory_lifetimes.h"

namespace vkscope::plugins {

struct Inventory {
  struct Item {
    const model::Lifetime* lifetime = nullptr;
    protocol::MemoryResource row;
    std::string searched;  // Folded, and it begins with the name.

    const model::Resident& resident() const { return *lifetime->resident; }
  };

  explicit Inventory(Session& session);
  Inventory(const Inventory&) = delete;
  Inventory& operator=(const Inventory&) = delete;

  const Item& itemOf(const model::Resident& resident) const { return items[&resident - account.residents().data()]; }

  const model::Model& model;
  const model::MemoryAccount& account;
  model::Lifetimes lifetimes;
  std::vector<Item> items;  // In the order of the account's residents.
};

// The first call makes it.
const Inventory& inventoryOf(Session& session);

protocol::ResourceType describe(model::Resource::Type type);
protocol::MemoryKind describe(model::MemoryKind kind);
std::string labelOf(protocol::ResourceType type);
std::string labelOf(protocol::MemoryKind kind);

// The names of the bits of a flags type, such as "SAMPLED" for VK_IMAGE_USAGE_SAMPLED_BIT.
std::vector<std::string> shortFlagNames(std::string_view type, std::string_view prefix, uint64_t flags);

}  // namespace vkscope::plugins
