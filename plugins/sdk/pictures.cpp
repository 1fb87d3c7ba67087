#include "plugins/sdk/pictures.h"

#include "plugins/sdk/exact_number.h"
#include "replay/base/error.h"

namespace vkscope::plugins {

protocol::Picture describePicture(const image::Picture& picture) {
  return {.width = picture.width,
          .height = picture.height,
          .encoding = protocol::PictureEncoding::Png,
          .data = {image::encodePng(picture)}};
}

std::optional<image::Range> checkBlackAndWhite(const std::optional<std::vector<double>>& range) {
  if (!range) return std::nullopt;
  if (range->size() != 2 || range->front() == range->back())
    fail(ErrorCode::InvalidParams, "\"range\" must be two different numbers, the values to show as black and as white");
  return image::Range{range->front(), range->back()};
}

std::vector<protocol::Json> describeValues(const image::Texel& texel) {
  std::vector<protocol::Json> values;
  values.reserve(texel.channels.size());
  for (const image::Texel::Channel& channel : texel.channels)
    values.push_back(std::visit([](auto value) { return exactNumber(value); }, channel.value));
  return values;
}

std::string hexOf(ByteSpan bytes) {
  std::string digits;
  for (const uint8_t byte : bytes) digits += text("{:02x}", byte);
  return digits;
}

}  // namespace vkscope::plugins
