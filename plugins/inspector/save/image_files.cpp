#include "plugins/inspector/save/image_files.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "plugins/inspector/save/saved_resource.h"
#include "plugins/inspector/textures/look.h"
#include "replay/image/exr.h"
#include "replay/image/npy.h"

namespace vkscope::plugins {
namespace {

using api::Numeric;

// The narrowest of NumPy's types that holds every value of a format: 'u', 'i' or 'f', and its size.
struct Element {
  char kind;
  size_t bytes;
};

Element elementOf(const api::Format& format) {
  const size_t bits = std::ranges::max(format.components, {}, &api::Component::bits).bits;
  const size_t bytes = std::bit_ceil((bits + 7) / 8);
  switch (image::leadingComponent(format).numeric) {
    case Numeric::Uint:
    case Numeric::Uscaled: return {'u', bytes};
    case Numeric::Sint:
    case Numeric::Sscaled: return {'i', bytes};
    default: return {'f', std::max(bytes, sizeof(float))};
  }
}

void append(Bytes& to, ByteSpan bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

std::string spell(Element element, double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return element.kind == 'f' ? text("{}", value) : std::to_string(int64_t(value));
}

// A double would round it, so it is taken from the texels, where such channels lie in order.
std::string spellWideInteger(Element element, ByteSpan texels, size_t index) {
  uint64_t bits = 0;
  std::memcpy(&bits, &texels[index * sizeof bits], sizeof bits);
  return element.kind == 'u' ? std::to_string(bits) : std::to_string(int64_t(bits));
}

// Programs often keep other data in alpha.
bool isMostlyHidden(const image::Picture& picture) {
  int64_t balance = 0;
  for (size_t i = 0; i < picture.rgba.size(); i += 4)
    if (picture.rgba[i] || picture.rgba[i + 1] || picture.rgba[i + 2]) balance += picture.rgba[i + 3] ? -1 : 1;
  return balance > 0;
}

}  // namespace

Saving saveImageBytes(Context& context, const protocol::SaveResourceParams& params) {
  return SavedResource(context, params).read();
}

Saving saveImagePng(Context& context, const protocol::SaveResourceParams& params) {
  const SavedResource image(context, params);
  image::Look look = inspector::chooseLook(image.format(), params.channels, params.range, params.exposure, params.flip);
  // A display ignores a swapchain image's alpha.
  if (image.resource().swapchain && !params.channels) std::erase(look.channels, 'A');
  Saving saving = image.read();
  const VkExtent3D extent = image.layout().extent;
  image::Picture picture{extent.width, extent.height * extent.depth, {}};
  picture.rgba.resize(size_t{picture.width} * picture.height * 4);
  image.forEachBand(saving.contents, [&](uint64_t firstRow, const image::Values& band) {
    const uint64_t top = look.flip ? picture.height - firstRow - band.height : firstRow;
    std::ranges::copy(image::shade(image.format(), band, look).rgba, &picture.rgba[top * picture.width * 4]);
  });
  if (!params.channels && isMostlyHidden(picture))
    saving.saved.warnings.emplace_back("Alpha hides most of this picture's colour. --channels RGB leaves it out.");
  saving.contents = image::encodePng(picture);
  return saving;
}

Saving saveImageExr(Context& context, const protocol::SaveResourceParams& params) {
  const SavedResource image(context, params);
  Saving saving = image.read();
  const VkExtent3D extent = image.layout().extent;
  image::ExrWriter exr(image.format(), extent.width, extent.height * extent.depth);
  image.forEachBand(saving.contents, [&](uint64_t, const image::Values& band) { exr.add(band); });
  if (exr.hasRounded())
    saving.saved.warnings.emplace_back(
        "EXR holds no more than 32-bit floats, so some values were rounded. A .npy is exact.");
  saving.contents = exr.finish();
  return saving;
}

Saving saveImageNpy(Context& context, const protocol::SaveResourceParams& params) {
  const SavedResource image(context, params);
  Saving saving = image.read();
  const VkExtent3D extent = image.layout().extent;
  std::vector<uint64_t> shape{extent.height, extent.width, image::channelsOf(image.format()).size()};
  if (image.resource().image->imageType == VK_IMAGE_TYPE_3D && !params.slice) shape.insert(shape.begin(), extent.depth);
  const Element element = elementOf(image.format());
  Bytes file = image::npyHeader(text("{}{}{}", element.bytes == 1 ? '|' : '<', element.kind, element.bytes), shape);
  if (element.bytes == sizeof(uint64_t)) {
    append(file, saving.contents);
  } else {
    image.forEachBand(saving.contents, [&](uint64_t, const image::Values& band) {
      for (const double value : band.numbers) {
        const auto word = element.kind == 'f' ? std::bit_cast<uint32_t>(float(value)) : uint32_t(int64_t(value));
        append(file, bytesOf(&word).first(element.bytes));
      }
    });
  }
  saving.contents = std::move(file);
  return saving;
}

Saving saveImageCsv(Context& context, const protocol::SaveResourceParams& params) {
  const SavedResource image(context, params);
  Saving saving = image.read();
  const VkExtent3D extent = image.layout().extent;
  const bool hasSlices = image.resource().image->imageType == VK_IMAGE_TYPE_3D;
  const Element element = elementOf(image.format());
  const bool isWide = element.kind != 'f' && element.bytes == sizeof(uint64_t);
  std::string table = hasSlices ? "x,y,z" : "x,y";
  for (const char name : image::channelsOf(image.format())) table += text(",{}", name);
  table += "\r\n";
  size_t index = 0;
  image.forEachBand(saving.contents, [&](uint64_t firstRow, const image::Values& band) {
    for (uint64_t row = firstRow; row < firstRow + band.height; ++row) {
      for (uint32_t x = 0; x < band.width; ++x) {
        table += text("{},{}", x, row % extent.height);
        if (hasSlices) table += text(",{}", params.slice.value_or(0) + row / extent.height);
        for (const double value : band.at(x, row - firstRow))
          table.append(",").append(isWide ? spellWideInteger(element, saving.contents, index++)
                                          : spell(element, value));
        table += "\r\n";
      }
    }
  });
  saving.contents.assign(table.begin(), table.end());
  return saving;
}

}  // namespace vkscope::plugins
