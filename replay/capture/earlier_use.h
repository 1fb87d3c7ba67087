// Remembers the last frame whose work could reach each resource, for the sake of a capture that begins later.
#pragma once

#include "replay/capture/objects.h"
#include "replay/state/descriptor_set.h"

namespace vkscope::capture {

// All need the layer's lock.

// A submit costs one store for each object that its commands name, however large its descriptor sets are: a set is
// marked as a whole, and passes its mark on only as a descriptor leaves it, or when a capture begins.
void markUsed(Object& object, uint32_t frame);
void passOnMarks(const Object& set, const state::DescriptorSets& sets);
// Before the update is applied, to the descriptors that it replaces.
void passOnMarks(const api::UpdateDescriptorSets& update, const state::DescriptorSets& sets);

}  // namespace vkscope::capture
