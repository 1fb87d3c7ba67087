// For tests that open the model and drive a worker themselves, with no backend. They link replay_engine.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>

#include "replay/engine/worker.h"

namespace vkscope::scenes {

// There must be one.
inline api::Id idOfResource(const model::Model& model, const std::string& name) {
  const auto found =
      std::ranges::find_if(model.resources(), [&](const auto& each) { return model.nameOf(each.id) == name; });
  REQUIRE_MESSAGE(found != model.resources().end(), name);
  return found->id;
}

inline void checkNoValidationError(const engine::Verification& verification) {
  for (const engine::ValidationMessage& message : verification.validation)
    CHECK_MESSAGE(!message.error, message.message);
}

}  // namespace vkscope::scenes
