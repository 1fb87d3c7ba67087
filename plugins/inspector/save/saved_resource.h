// Reads the buffer, or the part of an image, that `resource/save` names.
#pragma once

#include "plugins/inspector/save/formats.h"
#include "plugins/inspector/textures/image_part.h"
#include "replay/image/values.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins {

class SavedResource {
 public:
  // Refuses what it can, and replays nothing.
  SavedResource(Context& context, const protocol::SaveResourceParams& params);

  const model::Resource& resource() const { return *named_.resource; }
  // These two are for an image. A chosen slice has a depth of 1.
  const model::TexelLayout& layout() const { return part_.layout; }
  const api::Format& format() const { return *api::findFormat(part_.layout.format); }

  // The tightly packed bytes, and all that a client is told but the file.
  Saving read() const;
  // The numbers in what `read` gave, a few rows at a time. Rows count on through the slices.
  void forEachBand(ByteSpan texels, const std::function<void(uint64_t firstRow, const image::Values&)>& visit) const;

 private:
  Context& context_;
  Session& session_;
  const protocol::SaveResourceParams& params_;
  std::optional<model::NodeIndex> at_;
  model::NamedResource named_;
  inspector::ImagePart part_;
};

}  // namespace vkscope::plugins
