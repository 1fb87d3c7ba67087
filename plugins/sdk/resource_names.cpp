#include "plugins/sdk/resource_names.h"

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins {

model::NamedResource resourceNamed(const model::Model& model, std::string_view name,
                                   std::optional<model::NodeIndex> at) {
  try {
    return model::lookUpResource(model, name, at);
  } catch (const Error&) {
    std::vector<std::string> names;
    for (const model::Resource& resource : model.resources())
      if (std::string each = model.debugName(resource.id); !each.empty()) names.push_back(std::move(each));
    const std::vector<std::string_view> words(names.begin(), names.end());
    const std::string_view nearest = protocol::nearestWord(name, words);
    // A name that is there was refused as ambiguous.
    if (nearest.empty() || std::ranges::find(words, name) != words.end()) throw;
    fail(ErrorCode::InvalidParams, R"(there is no resource "{}"; did you mean "{}"?)", name, nearest);
  }
}

}  // namespace vkscope::plugins
