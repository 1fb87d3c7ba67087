// Remembers the last few images that were read back, so that all the tiles and pixels at a node cost one replay.
#pragma once

#include <list>
#include <tuple>

#include "plugins/sdk/session.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins {

struct ReadImage {
  Bytes texels;
  std::vector<std::string> warnings;
};

// One for each session. Safe to use from several threads; what is remembered never waits for a replay.
class ReadBacks {
 public:
  // The image just after the node.
  std::shared_ptr<const ReadImage> read(Session& session, model::NodeIndex at, const model::NamedResource& image,
                                        const Monitor& monitor);

 private:
  // The device, the last node to run, the image, and its aspect, mip and layer.
  using Key = std::tuple<std::string, model::NodeIndex, api::Id, VkImageAspectFlags, uint32_t, uint32_t>;
  struct Entry {
    Key key;
    std::shared_ptr<const ReadImage> image;
  };

  std::shared_ptr<const ReadImage> recall(const Key& key);
  void remember(Entry entry);

  std::timed_mutex turn_;  // Held during a replay, so that requests that come together share one.
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
};

}  // namespace vkscope::plugins
