// What a command has bound, as runs of items that are described only when a page needs them.
#pragma once

#include <functional>

#include "plugins/inspector/bound/command.h"
#include "protocol/parts/bindings.h"
#include "replay/engine/touches.h"

namespace vkscope::plugins::inspector::bound {

using Item = protocol::BoundItem;
using Kind = protocol::BoundKind;

// The elements of a descriptor array, or one item.
struct Run {
  std::string group;
  std::string key;  // The same for the same place at another command. Empty for what cannot be compared.
  std::vector<uint32_t> elements;
  std::function<Item(uint32_t element)> describe;  // It takes any element.
};

// Its runs refer to it, so it stays where it was made.
struct Listing : Command {
  const model::Model& model;
  model::NodeIndex node;
  std::shared_ptr<const engine::Touches> touches;  // With them, only what was accessed is listed.

  std::vector<Run> runs;
  std::vector<std::string> notes;

  // Leaves out what is not accessed, if only that is wanted.
  void add(const std::string& group, std::string key, Item item);
  std::optional<std::string> pathOf(model::NodeIndex setter) const;
  void name(Item& item, api::Id object) const;
  // Clamps the range to the buffer.
  void placeInBuffer(Item& item, api::Id buffer, uint64_t offset, uint64_t size) const;
  void placeInImage(Item& item, api::Id image, const VkImageSubresourceRange& range, VkFormat format) const;
};

protocol::AccessMode modeOf(bool reads, bool writes);
// To the attachment in that slot. One in a read-only layout is not `writable`.
protocol::AccessMode accessOfDraw(const model::FixedState& fixed, const std::string& slot, bool writable);

// In the order in which they are shown.
void addStages(Listing& listing);
void addAddresses(Listing& listing);
void addInputs(Listing& listing);
void addOperands(Listing& listing);
void addAttachments(Listing& listing);
void addDynamicState(Listing& listing);
void addUnusedDescriptors(Listing& listing);

}  // namespace vkscope::plugins::inspector::bound
