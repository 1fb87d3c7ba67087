// Decodes texels by their format's row in the table, with no code for any one format but the shared exponent.
#include <algorithm>
#include <bit>
#include <cmath>

#include "replay/api/formats.h"
#include "replay/base/error.h"
#include "replay/image/picture.h"
#include "replay/image/values.h"

namespace vkscope::image {
namespace {

using api::Numeric;

// Where a component lies in a block of texels.
struct Field {
  api::Component component;
  unsigned firstBit = 0;
  // It holds from this pixel of the block on. A 4:2:2 block lists G twice, and the second is for its right-hand pixel.
  uint32_t firstPixel = 0;
};

std::vector<Field> fieldsOf(const api::Format& format) {
  // R10X6 and its kin keep each component at the top of a word of its own.
  const bool wordEach = format.packedBits == 16 && format.blockBytes == 2 * format.components.size();
  unsigned bitsLeft = 0;
  for (const api::Component& component : format.components) bitsLeft += component.bits;

  std::vector<Field> fields;
  unsigned bitsPassed = 0;
  for (const api::Component& component : format.components) {
    bitsLeft -= component.bits;
    if (wordEach)
      fields.push_back({component, 16 * unsigned(fields.size() + 1) - component.bits});
    else
      fields.push_back({component, format.packedBits ? bitsLeft : bitsPassed});
    bitsPassed += component.bits;
    const auto sameName = [&](const Field& each) { return each.component.name == component.name; };
    fields.back().firstPixel = std::ranges::count_if(fields, sameName) - 1;
  }
  return fields;
}

uint64_t readBits(const uint8_t* block, unsigned first, unsigned count) {
  uint64_t word = 0;
  for (unsigned byte = (first + count + 7) / 8; byte-- > first / 8;) word = word << 8 | block[byte];
  return word >> first % 8 & UINT64_MAX >> (64 - count);
}

int64_t extendSign(uint64_t value, unsigned bits) { return int64_t(value << (64 - bits)) >> (64 - bits); }

// The floats of 10, 11 and 16 bits all have five bits of exponent.
double smallFloat(uint64_t value, int mantissaBits) {
  const auto mantissa = double(value & ((1U << mantissaBits) - 1));
  const int exponent = int(value >> mantissaBits & 31);
  if (exponent == 31) return mantissa == 0 ? INFINITY : NAN;
  if (exponent == 0) return std::ldexp(mantissa, -14 - mantissaBits);
  return std::ldexp(1 + std::ldexp(mantissa, -mantissaBits), exponent - 15);
}

double floatValue(uint64_t value, const api::Component& component) {
  if (component.numeric == Numeric::Ufloat) return smallFloat(value, component.bits - 5);
  if (component.bits == 16) return (value >> 15 ? -1 : 1) * smallFloat(value, 10);
  return component.bits == 32 ? std::bit_cast<float>(uint32_t(value)) : std::bit_cast<double>(value);
}

double sharedExponentValue(uint64_t mantissa, const uint8_t* block) {
  return std::ldexp(double(mantissa), int(readBits(block, 27, 5)) - 15 - 9);
}

// As `texelAt` gives it, but for the shared exponent.
double valueOf(uint64_t bits, const api::Component& component) {
  const double steps = std::ldexp(1, component.bits);
  switch (component.numeric) {
    case Numeric::Unorm:
    case Numeric::Srgb: return double(bits) / (steps - 1);
    case Numeric::Snorm: return std::max(-1.0, double(extendSign(bits, component.bits)) / (steps / 2 - 1));
    case Numeric::Sscaled:
    case Numeric::Sint: return double(extendSign(bits, component.bits));
    case Numeric::Ufloat:
    case Numeric::Sfloat: return floatValue(bits, component);
    default: return double(bits);
  }
}

double valueIn(const api::Format& format, const Field& field, const uint8_t* block) {
  const uint64_t bits = readBits(block, field.firstBit, field.component.bits);
  return format.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32 ? sharedExponentValue(bits, block)
                                                           : valueOf(bits, field.component);
}

// Shades one component of every block. Where it has fewer values than the image has texels, each is shaded once.
Bytes shadeAll(const api::Format& format, const Field& field, ByteSpan texels, const Route& route) {
  const api::Component& component = field.component;
  Bytes shades(texels.size() / format.blockBytes);
  const bool tabled = component.bits <= 16 && size_t{1} << component.bits < shades.size() &&
                      format.format != VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
  Bytes table(tabled ? size_t{1} << component.bits : 0);
  for (size_t bits = 0; bits < table.size(); ++bits) table[bits] = route.shade(valueOf(bits, component));

  for (size_t index = 0; index < shades.size(); ++index) {
    const uint8_t* block = &texels[index * format.blockBytes];
    shades[index] =
        tabled ? table[readBits(block, field.firstBit, component.bits)] : route.shade(valueIn(format, field, block));
  }
  return shades;
}

const api::Format& showable(VkFormat wanted) {
  const api::Format* format = api::findFormat(wanted);
  if (!format) fail(ErrorCode::Unsupported, "cannot show format {}, which this build does not know", int(wanted));
  const auto refuse = [&](const char* reason) {
    fail(ErrorCode::Unsupported, "cannot show {} as a picture: {}", format->name, reason);
  };
  if (format->compressed) refuse("it is compressed");
  if (!std::has_single_bit(api::aspectsOf(wanted))) refuse("its aspects must be shown one at a time");
  for (const api::Component& component : format->components)
    if (component.numeric == Numeric::Other) refuse("its kind of number is a vendor's own");
  return *format;
}

void requireSize(const api::Format& layout, VkExtent3D extent, ByteSpan texels) {
  const uint32_t blockWidth = layout.blockExtent.width;
  const uint64_t rows = uint64_t{extent.height} * extent.depth;
  const uint64_t rowBytes = uint64_t{extent.width} / blockWidth * layout.blockBytes;
  // Dividing, since the product of an untrusted extent can overflow.
  if (rows == 0 || rows > UINT32_MAX || rowBytes == 0 || extent.width % blockWidth != 0 ||
      texels.size() % rowBytes != 0 || texels.size() / rowBytes != rows)
    fail(ErrorCode::BadTrace, "{} cannot hold an image of {}x{}x{} in {}", counted(texels.size(), "byte"), extent.width,
         extent.height, extent.depth, layout.name);
}

Texel::Channel channelOf(const api::Format& format, const Field& field, const uint8_t* block) {
  const api::Component& component = field.component;
  const uint64_t bits = readBits(block, field.firstBit, component.bits);
  switch (component.numeric) {
    case Numeric::Sscaled:
    case Numeric::Sint: return {component.name, extendSign(bits, component.bits)};
    case Numeric::Uscaled:
    case Numeric::Uint: return {component.name, bits};
    default: return {component.name, valueIn(format, field, block)};
  }
}

}  // namespace

Texel texelAt(VkFormat format, VkExtent3D extent, ByteSpan texels, uint32_t x, uint32_t y) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const uint32_t blockWidth = layout.blockExtent.width;
  const uint64_t block = (uint64_t{y} * extent.width + x) / blockWidth;
  Texel texel{.bytes = texels.subspan(block * layout.blockBytes, layout.blockBytes)};
  const std::vector<Field> fields = fieldsOf(layout);
  for (const char name : std::string_view("RGBADS")) {
    const Field* chosen = nullptr;
    for (const Field& field : fields)
      if (field.component.name == name && field.firstPixel <= x % blockWidth) chosen = &field;
    if (chosen) texel.channels.push_back(channelOf(layout, *chosen, texel.bytes.data()));
  }
  return texel;
}

std::vector<double> componentOf(VkFormat format, VkExtent3D extent, ByteSpan texels, size_t index) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const Field field = fieldsOf(layout).at(index);
  std::vector<double> values(texels.size() / layout.blockBytes);
  for (size_t place = 0; place < values.size(); ++place)
    values[place] = valueIn(layout, field, &texels[place * layout.blockBytes]);
  return values;
}

Values valuesOf(VkFormat format, VkExtent2D extent, ByteSpan texels) {
  const api::Format& layout = showable(format);
  requireSize(layout, {extent.width, extent.height, 1}, texels);
  const std::string names = channelsOf(layout);
  const size_t blockWidth = layout.blockExtent.width;
  Values values{extent.width, extent.height, names.size(), {}};
  values.numbers.resize(size_t{extent.width} * extent.height * names.size());
  for (const Field& field : fieldsOf(layout)) {
    const size_t channel = names.find(field.component.name);
    for (size_t block = 0; block < texels.size() / layout.blockBytes; ++block) {
      const double value = valueIn(layout, field, &texels[block * layout.blockBytes]);
      for (size_t pixel = field.firstPixel; pixel < blockWidth; ++pixel)
        values.numbers[(block * blockWidth + pixel) * names.size() + channel] = value;
    }
  }
  return values;
}

Range fittingRange(VkFormat format, VkExtent3D extent, ByteSpan texels) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const Field field = fieldsOf(layout).front();
  const api::Component& component = field.component;
  if (component.name != 'D' && component.name != 'S') return ownRange(component);
  Range held{component.name == 'S' ? 0 : INFINITY, -INFINITY};
  for (size_t offset = 0; offset < texels.size(); offset += layout.blockBytes) {
    const double value = valueIn(layout, field, &texels[offset]);
    if (!std::isfinite(value) || (component.name == 'D' && (value == 0 || value == 1))) continue;
    held = {std::min(held.low, value), std::max(held.high, value)};
  }
  return held.low < held.high ? held : ownRange(component);
}

Picture toPicture(VkFormat format, VkExtent3D extent, ByteSpan texels, const std::optional<Range>& range) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const uint32_t blockWidth = layout.blockExtent.width;
  const uint64_t rows = uint64_t{extent.height} * extent.depth;
  Picture picture{extent.width, uint32_t(rows), Bytes(rows * extent.width * 4)};
  makeOpaque(picture);
  const std::string names = channelsOf(layout);
  const std::vector<Route> routes =
      routesOf(layout, {names, range && names != "A" ? *range : ownRange(leadingComponent(layout))});
  for (const Field& field : fieldsOf(layout)) {
    const Route& route = routes.at(names.find(field.component.name));
    const Bytes shades = shadeAll(layout, field, texels, route);
    for (size_t block = 0; block < shades.size(); ++block)
      for (size_t pixel = field.firstPixel; pixel < blockWidth; ++pixel)
        for (size_t channel = route.firstByte; channel <= route.lastByte; ++channel)
          picture.rgba[(block * blockWidth + pixel) * 4 + channel] = shades[block];
  }
  return picture;
}

}  // namespace vkscope::image
