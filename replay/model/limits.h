// Refuses a trace that is past the model's limits, before any memory is spent on it. docs/limits.md has them all.
#pragma once

#include "replay/model/model.h"

namespace vkscope::model {

inline constexpr size_t kMaxNodes = 200'000'000;
// Of secondary command buffers.
inline constexpr unsigned kMaxNesting = 16;
// Of the tree. A program that begins a label in every frame and never ends one would otherwise nest without limit.
inline constexpr size_t kMaxDepth = 128;

using RecordingOf = std::function<const std::vector<api::Record>&(const trace::Hash&)>;
void checkLimits(const Model& model, std::span<const api::Record> events, const RecordingOf& recordingOf);

}  // namespace vkscope::model
