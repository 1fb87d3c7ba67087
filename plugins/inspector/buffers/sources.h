// Finds what a command takes a buffer for: a shader's block, a pointer's target, vertices, indices, arguments or
// texels.
#pragma once

#include "plugins/inspector/buffers/grid.h"
#include "plugins/sdk/session.h"
#include "protocol/parts/buffers.h"
#include "replay/spirv/interface.h"

namespace vkscope::plugins::buffers {

struct Source {
  protocol::BufferLayout described;
  // From a shader, with the name that `sourceOfTarget` takes for its table of types.
  ValueLayout layout;
  std::string typesName;
  // Else from a format.
  std::vector<RecordField> fields;
  uint64_t stride = 0;
};

// The name of the source that a pointer of a shader's leads to.
std::string sourceOfTarget(const std::string& typesName, spirv::TypeIndex target);

struct Sources {
  model::NodeIndex node = model::kRoot;
  std::vector<Source> sources;
};

// Those of the node, else of the nearest command that has any. The session keeps the last few, as each page asks again.
std::shared_ptr<const Sources> sourcesNear(Session& session, const model::Resource& buffer,
                                           std::optional<model::NodeIndex> at);
// As the list of bound resources has them: "0.1, 0.2[3], vertex0".
std::string listSlots(const Sources& sources);
// By its own name, or by its slot among those of `sourcesNear`. Fails with InvalidParams.
Source sourceNamed(Session& session, const model::Resource& buffer, const std::string& name,
                   std::optional<model::NodeIndex> at);

}  // namespace vkscope::plugins::buffers
