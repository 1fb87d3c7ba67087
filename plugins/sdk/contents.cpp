#include "plugins/sdk/contents.h"

#include <algorithm>
#include <filesystem>

#include "replay/api/formats.h"
#include "replay/base/error.h"

namespace vkscope::plugins {

protocol::ImageLayout describeLayout(const model::TexelLayout& layout) {
  const api::Format* format = api::findFormat(layout.format);
  return {.format = format ? format->name : text("VkFormat {}", static_cast<int>(layout.format)),
          .width = layout.extent.width,
          .height = layout.extent.height,
          .depth = layout.extent.depth};
}

std::optional<std::string> describePart(const model::Resource& resource, const VkImageSubresource& subresource) {
  std::string words = model::describeSubresource(resource, subresource);
  if (words.empty()) return std::nullopt;
  return words;
}

std::vector<std::string> allWarnings(const model::Model& model, const std::vector<std::string>& fromWorker) {
  std::vector<std::string> warnings = model.notes();
  if (model.cutShort()) warnings.emplace_back("the trace is cut short, so it lacks the end of what was captured");
  for (const std::string& each : fromWorker)
    if (std::ranges::find(warnings, each) == warnings.end()) warnings.push_back(each);
  return warnings;
}

void refuseTraceItself(const Session& session, const std::string& path) {
  if (std::error_code absent; std::filesystem::equivalent(path, session.path(), absent))
    fail(ErrorCode::InvalidParams, "{} is the trace itself: choose another file", path);
}

}  // namespace vkscope::plugins
