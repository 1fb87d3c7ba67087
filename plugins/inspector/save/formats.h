// The kinds of file that `resource/save` writes. Each is a function, and a line in the table of formats.cpp.
#pragma once

#include "plugins/sdk/context.h"
#include "protocol/parts/replay.h"
#include "replay/base/bytes.h"

namespace vkscope::plugins {

// What a format makes. The method writes the file, and fills in `file` and `bytes`.
struct Saving {
  Bytes contents;
  protocol::SavedFile saved;
};

struct SaveFormat {
  // What `resource` names. With `Other` the format looks it up by itself.
  enum class Of : uint8_t { Image, Buffer, Other };

  std::string_view extension;  // ".png"
  Of of;
  // Refuses what it can before it spends a replay.
  Saving (*make)(Context& context, const protocol::SaveResourceParams& params);
};

std::span<const SaveFormat> saveFormats();

}  // namespace vkscope::plugins
