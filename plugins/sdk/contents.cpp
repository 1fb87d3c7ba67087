#include "plugins/sdk/contents.h"

#include <strings.h>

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

image::Picture pictureOf(const model::Resource& resource, const model::TexelLayout& layout, ByteSpan texels) {
  image::Picture picture = image::toPicture(layout.format, layout.extent, texels);
  if (resource.swapchain) image::makeOpaque(picture);
  return picture;
}

std::vector<std::string> allWarnings(const model::Model& model, const std::vector<std::string>& fromWorker) {
  std::vector<std::string> warnings = model.notes();
  if (model.cutShort()) warnings.emplace_back("the trace is cut short, so it lacks the end of what was captured");
  warnings.insert(warnings.end(), fromWorker.begin(), fromWorker.end());
  return warnings;
}

ContentsFile::ContentsFile(const Session& session, const model::Resource& resource,
                           std::optional<model::TexelLayout> layout, std::string path)
    : model_(session.model()), resource_(resource), layout_(layout), path_(std::move(path)) {
  const std::string extension = std::filesystem::path(path_).extension();
  png_ = strcasecmp(extension.c_str(), ".png") == 0;
  if (!png_ && strcasecmp(extension.c_str(), ".bin") != 0)
    fail(ErrorCode::InvalidParams, "cannot tell the format of \"{}\": end its name with .png or .bin", path_);
  if (png_ && !layout_)
    fail(ErrorCode::InvalidParams, "\"{}\" is a buffer, which has no picture: save it as .bin",
         model_.nameOf(resource.id));
  if (std::error_code absent; std::filesystem::equivalent(path_, session.path(), absent))
    fail(ErrorCode::InvalidParams, "{} is the trace itself: choose another file", path_);
}

protocol::SavedFile ContentsFile::write(ByteSpan contents) const {
  protocol::SavedFile saved{
      .file = path_, .resource = model_.nameOf(resource_.id), .resourceId = model_.idText(resource_.id)};
  Bytes encoded;
  if (layout_) {
    saved.image = describeLayout(*layout_);
    if (png_) contents = encoded = image::encodePng(pictureOf(resource_, *layout_, contents));
  }
  writeWholeFile(path_, contents);
  saved.bytes = contents.size();
  return saved;
}

}  // namespace vkscope::plugins
