// Tries fixes in replays: whether each leaves the outputs as they are, and what time it saves.
#pragma once

#include "replay/engine/proof.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// One for each fix. They share the unedited replays.
std::vector<Proof> prove(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                         const ProofRequest& request);

}  // namespace vkscope::engine
