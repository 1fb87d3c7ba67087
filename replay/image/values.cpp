#include "replay/image/values.h"

#include <algorithm>
#include <array>

#include "replay/image/srgb.h"

namespace vkscope::image {
namespace {

using api::Numeric;
using Pixel = std::array<uint8_t, 4>;

constexpr Pixel kNanMark{255, 0, 255, 255};
constexpr Pixel kInfinityMark{255, 255, 0, 255};
constexpr Pixel kMinusInfinityMark{0, 255, 255, 255};

Pixel pixelOf(std::span<const double> texel, const std::vector<Route>& routes, bool marks) {
  Pixel pixel{0, 0, 0, 255};
  const Pixel* mark = nullptr;
  for (const Route& route : routes) {
    const double value = texel[route.channel];
    if (marks && std::isnan(value)) return kNanMark;
    if (marks && std::isinf(value)) mark = value > 0 ? &kInfinityMark : &kMinusInfinityMark;
    std::fill(&pixel[route.firstByte], &pixel[route.lastByte] + 1, route.shade(value));
  }
  return mark ? *mark : pixel;
}

}  // namespace

std::string channelsOf(const api::Format& format) {
  std::string names;
  for (const char name : std::string_view("RGBADS"))
    if (std::ranges::count(format.components, name, &api::Component::name)) names += name;
  return names;
}

const api::Component& leadingComponent(const api::Format& format) {
  return format.components[format.components.size() > 1 && format.components[0].name == 'A' ? 1 : 0];
}

bool isFloat(const api::Component& component) {
  return component.numeric == Numeric::Ufloat || component.numeric == Numeric::Sfloat;
}

Range ownRange(const api::Component& component) {
  if (component.numeric == Numeric::Snorm) return {-1, 1};
  if (component.numeric == Numeric::Unorm || component.numeric == Numeric::Srgb || isFloat(component)) return {0, 1};
  return {0, 255};
}

Values reduce(const Values& values, VkRect2D area, uint32_t step) {
  const auto [width, height] = area.extent;
  Values small{(width + step - 1) / step, (height + step - 1) / step, values.channels, {}};
  small.numbers.resize(size_t{small.width} * small.height * small.channels);
  for (uint32_t y = 0; y < height; ++y) {
    for (uint32_t x = 0; x < width; ++x) {
      const double count = double(std::min(step, width - x / step * step)) * std::min(step, height - y / step * step);
      const std::span<const double> texel = values.at(area.offset.x + x, area.offset.y + y);
      const std::span<double> mean = small.at(x / step, y / step);
      // Infinities of both signs would add up to a NaN that the image does not hold.
      for (size_t channel = 0; channel < small.channels; ++channel)
        if (!std::isinf(mean[channel]) || std::isnan(texel[channel])) mean[channel] += texel[channel] / count;
    }
  }
  return small;
}

uint8_t Route::shade(double value) const {
  const double unit = (value - range.low) / (range.high - range.low);
  if (curve == Curve::Encoded) return lightToByte(encodedToLight(unit) * gain);
  return curve == Curve::Light ? lightToByte(unit * gain) : unitToByte(unit * gain);
}

std::vector<Route> routesOf(const api::Format& format, const Look& look) {
  const api::Component& leading = leadingComponent(format);
  const std::string all = channelsOf(format);
  const bool grey = look.channels.size() - std::ranges::count(look.channels, 'A') <= 1;
  std::vector<Route> routes;
  for (const char name : look.channels) {
    if (name == 'A' && look.channels.size() > 1) {
      routes.push_back({all.find(name), 3, 3, ownRange(leading)});
      continue;
    }
    const size_t byte = std::string_view("RGB").find(name);
    Route route{all.find(name), grey ? 0 : byte, grey ? 2 : byte, look.range, std::exp2(look.exposure)};
    if (byte != std::string_view::npos && isFloat(leading)) route.curve = Route::Curve::Light;
    if (byte != std::string_view::npos && leading.numeric == Numeric::Srgb && look.exposure != 0)
      route.curve = Route::Curve::Encoded;
    routes.push_back(route);
  }
  return routes;
}

Picture shade(const api::Format& format, const Values& values, const Look& look) {
  const std::vector<Route> routes = routesOf(format, look);
  Picture picture{values.width, values.height, Bytes(size_t{values.width} * values.height * 4)};
  uint8_t* to = picture.rgba.data();
  for (uint32_t y = 0; y < values.height; ++y)
    for (uint32_t x = 0; x < values.width; ++x)
      to = std::ranges::copy(pixelOf(values.at(x, look.flip ? values.height - 1 - y : y), routes, look.marks), to).out;
  return picture;
}

}  // namespace vkscope::image
