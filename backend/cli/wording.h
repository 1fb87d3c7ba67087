// How the commands put names, images and commands into words.
#pragma once

#include <string>

#include "protocol/parts/replay.h"
#include "replay/base/units.h"

namespace vkscope::cli {

inline constexpr size_t kNameWidth = 26;
size_t lettersIn(const std::string& words);
// Printable, and cut from the middle, since long names tend to differ at their ends.
std::string shortName(const std::string& name, size_t most = kNameWidth);

// "a, b and 3 more (--json lists all)"
std::string firstFew(const std::vector<std::string>& names, size_t most = 6);

// "1280×720 R8G8B8A8_UNORM"
std::string describeImage(const protocol::ImageLayout& image);

// `"shadow map" (image12, mip 2)`; just `image12` for a resource with no name.
std::string describeResource(const std::string& name, const std::string& id,
                             const std::optional<std::string>& subresource = std::nullopt);

// `Saved "shadow map" (image12) to map.png: 1024×1024 D32_SFLOAT, 88.1 KiB`
std::string describeSaved(const protocol::SavedFile& saved);

// "+1.25 ms", "-850 ns"
std::string describeChange(double ns);

// In quotes that bash and zsh read alike.
std::string inQuotes(std::string_view word);
// A path as it must be typed in a shell.
std::string shellPath(const std::string& path);

}  // namespace vkscope::cli
