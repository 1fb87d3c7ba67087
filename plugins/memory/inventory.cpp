#include "plugins/memory/inventory.h"

#include "plugins/sdk/accesses.h"
#include "plugins/sdk/terms.h"
#include "replay/base/text.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::plugins {
namespace {

struct KeptInventory {
  std::once_flag made;
  std::unique_ptr<Inventory> inventory;
};

protocol::CpuAccess describeAccess(model::CpuAccess access) {
  switch (access) {
    case model::CpuAccess::Unknown: return protocol::CpuAccess::Unknown;
    case model::CpuAccess::Mappable: return protocol::CpuAccess::Mappable;
    case model::CpuAccess::Mapped: return protocol::CpuAccess::Mapped;
    case model::CpuAccess::Written: return protocol::CpuAccess::Written;
    case model::CpuAccess::None: break;
  }
  return protocol::CpuAccess::None;
}

protocol::LastUse lastUseOf(const model::Resident& resident) {
  if (resident.resource->used) return protocol::LastUse::InTrace;
  if (!resident.earlierFrame) return protocol::LastUse::Unknown;
  return *resident.earlierFrame ? protocol::LastUse::BeforeTrace : protocol::LastUse::Never;
}

model::NodeIndex linkOf(const model::Lifetimes& lifetimes, const model::Lifetime& lifetime) {
  if (lifetime.uses.empty()) return lifetime.resident->resource->created;
  const auto write = std::find_if(lifetime.uses.rbegin(), lifetime.uses.rend(), [](auto use) { return use.writes; });
  return lifetimes.passes[(write == lifetime.uses.rend() ? lifetime.uses.back() : *write).pass].node;
}

protocol::MemoryResource rowOf(const Inventory& inventory, const model::Lifetime& lifetime) {
  const model::Model& model = inventory.model;
  const model::Resident& resident = *lifetime.resident;
  const model::Resource& resource = *resident.resource;
  protocol::MemoryResource row{.id = model.idText(resource.id),
                               .name = model.nameOf(resource.id),
                               .type = describe(resource.type),
                               .bytes = resident.bytes,
                               .used = resource.used,
                               .memoryKind = describe(resident.kind),
                               .aliased = resident.shares,
                               .destroyed = resident.existence.until != model::Existence::kForGood,
                               .cpuAccess = describeAccess(resident.cpuAccess),
                               .lastUse = lastUseOf(resident),
                               .framesSinceUse = lifetime.framesSinceUse};
  for (const auto& [space, range] : resident.places)
    if (inventory.account.findAllocation(space))
      row.bindings.push_back({model.nameOf(space), model.idText(space), range.offset, range.size});
  if (const VkImageCreateInfo* image = resource.image) {
    row.image = {api::valueName("VkFormat", image->format), image->extent.width, image->extent.height,
                 image->extent.depth};
    row.mips = image->mipLevels;
    row.layers = image->arrayLayers;
    row.samples = static_cast<uint32_t>(image->samples);
    row.usage = shortFlagNames("VkImageUsageFlags", "VK_IMAGE_USAGE_", image->usage);
  } else {
    row.usage = shortFlagNames("VkBufferUsageFlags", "VK_BUFFER_USAGE_", state::usageOf(*resource.buffer));
  }
  if (const model::NodeIndex node = linkOf(inventory.lifetimes, lifetime); node != model::kRoot)
    row.node = model.tree().path(node);
  return row;
}

std::string searchedIn(const protocol::MemoryResource& row) {
  std::string words = text("{}\n{}\n{}\n{}", row.name, row.id, nameOf(row.type), row.image ? row.image->format : "");
  for (const std::string& usage : row.usage) words += "\n" + usage;
  return fold(words);
}

}  // namespace

// What passes may access, and not what a probe saw: memory can be shared only if no run could need it.
Inventory::Inventory(Session& session)
    : model(session.model()),
      account(session.state<model::MemoryAccount>()),
      lifetimes(model::findLifetimes(model, account, possibleAccesses(session))) {
  items.reserve(lifetimes.resources.size());
  for (const model::Lifetime& lifetime : lifetimes.resources) {
    Item& item = items.emplace_back(Item{&lifetime, rowOf(*this, lifetime)});
    item.searched = searchedIn(item.row);
  }
}

const Inventory& inventoryOf(Session& session) {
  auto& kept = session.state<KeptInventory>();
  std::call_once(kept.made, [&] { kept.inventory = std::make_unique<Inventory>(session); });
  return *kept.inventory;
}

protocol::ResourceType describe(model::Resource::Type type) {
  switch (type) {
    case model::Resource::Type::Texture: return protocol::ResourceType::Texture;
    case model::Resource::Type::Attachment: return protocol::ResourceType::Attachment;
    case model::Resource::Type::Buffer: break;
  }
  return protocol::ResourceType::Buffer;
}

protocol::MemoryKind describe(model::MemoryKind kind) {
  switch (kind) {
    case model::MemoryKind::DeviceLocal: return protocol::MemoryKind::DeviceLocal;
    case model::MemoryKind::HostVisible: return protocol::MemoryKind::HostVisible;
    case model::MemoryKind::Transient: return protocol::MemoryKind::Transient;
    case model::MemoryKind::Swapchain: return protocol::MemoryKind::Swapchain;
    case model::MemoryKind::Other: break;
  }
  return protocol::MemoryKind::Other;
}

std::string labelOf(protocol::ResourceType type) {
  switch (type) {
    case protocol::ResourceType::Texture: return "Textures";
    case protocol::ResourceType::Attachment: return "Attachments";
    case protocol::ResourceType::Buffer: break;
  }
  return "Buffers";
}

std::string labelOf(protocol::MemoryKind kind) {
  switch (kind) {
    case protocol::MemoryKind::DeviceLocal: return "Device-local";
    case protocol::MemoryKind::HostVisible: return "Host-visible";
    case protocol::MemoryKind::Transient: return "Transient";
    case protocol::MemoryKind::Swapchain: return "Swapchain";
    case protocol::MemoryKind::Other: break;
  }
  return "Other";
}

std::vector<std::string> shortFlagNames(std::string_view type, std::string_view prefix, uint64_t flags) {
  std::vector<std::string> names;
  for (; flags; flags &= flags - 1) {
    std::string name = api::valueName(type, static_cast<int64_t>(flags & -flags));
    if (name.starts_with(prefix)) name = name.substr(prefix.size(), name.rfind("_BIT") - prefix.size());
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace vkscope::plugins
