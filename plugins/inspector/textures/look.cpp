#include "plugins/inspector/textures/look.h"

#include <cctype>

#include "plugins/sdk/pictures.h"
#include "replay/base/error.h"

namespace vkscope::plugins::inspector {

image::Look chooseLook(const api::Format& format, const std::optional<std::string>& channels,
                       const std::optional<std::vector<double>>& range, double exposure, bool flip) {
  image::Look look{.channels = image::channelsOf(format),
                   .range = checkBlackAndWhite(range).value_or(image::ownRange(image::leadingComponent(format))),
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
