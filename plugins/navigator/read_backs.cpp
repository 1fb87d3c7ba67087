#include "plugins/navigator/read_backs.h"

#include "plugins/sdk/contents.h"
#include "plugins/sdk/picture_cache.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

struct ReadBackKey {
  model::NodeIndex lastToRun;
  api::Id image;
  VkImageAspectFlags aspect;
  uint32_t mip;
  uint32_t layer;

  bool operator==(const ReadBackKey&) const = default;
};

}  // namespace

std::shared_ptr<const ReadImage> readBackImage(Session& session, model::NodeIndex at, const model::NamedResource& image,
                                               const Monitor& monitor) {
  const VkImageSubresource& part = image.subresource;
  const ReadBackKey key{session.model().tree().lastOf(at), image.resource->id, part.aspectMask, part.mipLevel,
                        part.arrayLayer};
  return session.state<PictureCache>().get<ReadImage>(session, key, monitor, [&] {
    engine::PlanResult result = session.worker()->run({.stop = at, .readBacks = {{key.image, part}}}, monitor);
    return ReadImage{std::move(result.contents.at(0)), allWarnings(session.model(), result.warnings)};
  });
}

}  // namespace vkscope::plugins
