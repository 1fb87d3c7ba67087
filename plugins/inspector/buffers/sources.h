// Finds what a command takes a buffer for: a shader's block, a pointer's target, vertices, indices, arguments or
// texels.
#pragma once

#include <list>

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

// One for each session. It remembers its last answers, since each page asks again. Safe to use from several threads.
class Sources {
 public:
  struct Found {
    model::NodeIndex node = model::kRoot;
    std::vector<Source> sources;
  };

  explicit Sources(const model::Model& model) : model_(model) {}

  // Those of the node, else of the nearest command that has any.
  std::shared_ptr<const Found> near(Session& session, const model::Resource& buffer,
                                    std::optional<model::NodeIndex> at);
  // Fails with InvalidParams.
  Source named(const model::Resource& buffer, const std::string& name);

 private:
  std::shared_ptr<const Found> at(const model::Resource& buffer, model::NodeIndex node);

  const model::Model& model_;
  std::mutex mutex_;
  std::list<std::pair<api::Id, std::shared_ptr<const Found>>> recent_;
};

}  // namespace vkscope::plugins::buffers
