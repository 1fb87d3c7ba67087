// Gives a resource's contents to a client: described, as a picture, or in a file.
#pragma once

#include "plugins/sdk/session.h"
#include "protocol/parts/replay.h"
#include "replay/image/picture.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins {

protocol::ImageLayout describeLayout(const model::TexelLayout& layout);

// Nothing for a buffer, and for an image that has only one.
std::optional<std::string> describePart(const model::Resource& resource, const VkImageSubresource& subresource);

// A swapchain image is opaque, since a display ignores its alpha.
image::Picture pictureOf(const model::Resource& resource, const model::TexelLayout& layout, ByteSpan texels);

// All the reasons to doubt a replay: what the trace lacks, then the worker's own.
std::vector<std::string> allWarnings(const model::Model& model, const std::vector<std::string>& fromWorker);

// A file that a client asked for. What can be refused is refused on construction, before any replay is spent on it.
class ContentsFile {
 public:
  // The layout is that of the part of an image that will be written, and nothing for a buffer.
  ContentsFile(const Session& session, const model::Resource& resource, std::optional<model::TexelLayout> layout,
               std::string path);

  protocol::SavedFile write(ByteSpan contents) const;

 private:
  const model::Model& model_;
  const model::Resource& resource_;
  std::optional<model::TexelLayout> layout_;
  std::string path_;
  bool png_ = false;
};

}  // namespace vkscope::plugins
