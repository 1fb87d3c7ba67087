// The outputs of a trace that a proof compares, and where in a replay each is read.
#pragma once

#include "replay/engine/editor.h"

namespace vkscope::engine {

struct Look {
  enum class Why : uint8_t { Presented, Mapped, Shared, LastPass, Survives, Query, Stored };

  Why why = Why::Presented;
  api::Id resource = 0;  // A buffer, an image or a pool of occlusion queries.
  VkImageSubresource subresource{};
  state::Range bytes{};  // Of a buffer.
  size_t step = 0;       // It is read after this one,
  // or else here. Such a look is one fix's own.
  std::optional<EditedTrace::Gap> gap;
};

// Those of every proof. Only what may outlive the trace rests on the analysis of its data flow.
std::vector<Look> findLooks(const model::Model& model, const model::AccessTable& table);
std::vector<Look> looksOf(const model::Model& model, const Edited::Watch& watch);

// All that was recorded must be complete. Empty for an image in no layout, or one that the device cannot read.
Bytes read(const BatchContext& context, const Look& look);

// "bloom (mip 1) differs when it is presented: 12 of 4096 pixels, the first at [3, 0]"
std::string describeDifference(const model::Model& model, const Look& look, bool repeated,
                               const std::vector<bool>& differs);

// The resources to which the edits could make a difference.
std::set<api::Id> affectedBy(const model::Model& model, const model::AccessTable& table, const Edited& edited);

// What the device may write of a buffer's bytes or an image's subresources, as state::Subresources numbers them.
state::RangeSet writtenByDevice(const model::Model& model, const model::Resource& resource,
                                std::span<const model::PlacedAccess> accesses);

}  // namespace vkscope::engine
