#include "plugins/inspector/textures/look.h"

#include <cctype>

#include "replay/base/error.h"

namespace vkscope::plugins::inspector {

image::Range checkRange(const std::vector<double>& range) {
  if (range.size() != 2 || range.front() == range.back())
    fail(ErrorCode::InvalidParams, "\"range\" must be two different numbers, the values to show as black and as white");
  return {range.front(), range.back()};
}

image::Look chooseLook(const api::Format& format, const std::optional<std::string>& channels,
                       const std::optional<std::vector<double>>& range, double exposure, bool flip) {
  image::Look look{.channels = image::channelsOf(format),
                   .range = range ? checkRange(*range) : image::ownRange(image::leadingComponent(format)),
                   .exposure = exposure,
                   .flip = flip};
  if (!channels) return look;
  std::string wanted = *channels;
  for (char& letter : wanted) letter = char(std::toupper(uint8_t(letter)));
  const std::string all = look.channels;
  std::erase_if(look.channels, [&](char name) { return wanted.find(name) == std::string::npos; });
  if (look.channels.empty() || wanted.find_first_not_of("RGBADS, ") != std::string::npos)
    fail(ErrorCode::InvalidParams, "cannot show the channels \"{}\": choose among {}, which {} has", *channels, all,
         format.name);
  return look;
}

}  // namespace vkscope::plugins::inspector
