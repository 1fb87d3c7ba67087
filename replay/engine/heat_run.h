// Runs the heat probe over some draws or dispatches.
#pragma once

#include "replay/engine/heat.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// Gives the map's cells; none when it is asked about one cell. With a stop it runs everything up to there, so that what
// that leaves can be read back, and otherwise only what the actions need.
Bytes runHeat(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
              const HeatRequest& request, std::optional<model::Position> stop, HeatResult& result);

}  // namespace vkscope::engine
