// What a command has bound, as runs of items that are described only when a page needs them.
#pragma once

#include <functional>

#include "plugins/sdk/session.h"
#include "protocol/parts/bindings.h"
#include "replay/engine/touches.h"
#include "replay/model/command_state.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/reflection.h"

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

struct Stage {
  model::ShaderStage shader;
  std::optional<spirv::Interface> interface;
  std::vector<spirv::BindingUse> uses;
};

// Its runs refer to it, so it stays where it was made.
struct Listing {
  const model::Model& model;
  model::NodeIndex node;
  model::CommandState state;
  std::shared_ptr<const state::DescriptorSets> sets;
  std::shared_ptr<const std::vector<Stage>> stages;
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
