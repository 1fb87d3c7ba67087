// Known texels are written in every format that the driver has, and read back. What they should be comes from each
// format's name and the specification's arithmetic, not from vkscope's table of formats.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <sstream>

#include "protocol/parts/textures.h"
#include "replay/api/formats.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

constexpr VkExtent3D kPlainExtent{4, 2, 1};

struct Known {
  uint32_t x = 0;
  uint32_t y = 0;
  std::map<char, long double> values;
};

// One aspect of one image.
struct Case {
  std::string aspect = "color";
  VkImageAspectFlags aspectBit = VK_IMAGE_ASPECT_COLOR_BIT;
  VkExtent3D extent = kPlainExtent;
  std::string numeric;
  Bytes bytes;
  std::vector<Known> texels;
};

bool has(std::string_view name, std::string_view word) { return name.find(word) != std::string_view::npos; }

void putBits(Bytes& bytes, size_t first, unsigned count, uint64_t value) {
  bytes.resize(std::max(bytes.size(), (first + count + 7) / 8));
  for (unsigned bit = 0; bit < count; ++bit) bytes[(first + bit) / 8] |= (value >> bit & 1) << (first + bit) % 8;
}

struct Number {
  uint64_t bits;
  long double value;
};

// Between 1/8 and 2 in size, or less than 1 for a depth.
Number someFloat(std::mt19937_64& random, unsigned width, bool isSigned, bool isDepth) {
  const unsigned exponentBits = width == 64 ? 11 : width == 32 ? 8 : 5;
  const unsigned mantissaBits = width - exponentBits - (isSigned ? 1 : 0);
  const uint64_t mantissa = random() >> (64 - mantissaBits);
  const int exponent = -int(random() % 3) - (isDepth ? 1 : 0);
  const uint64_t sign = isSigned && !isDepth && random() % 4 == 0 ? 1 : 0;
  const uint64_t biased = exponent + (1 << (exponentBits - 1)) - 1;
  return {
      sign << (width - 1) | biased << mantissaBits | mantissa,
      (sign ? -1 : 1) * std::ldexp(1 + std::ldexp(static_cast<long double>(mantissa), -int(mantissaBits)), exponent)};
}

// The first three blocks have the extreme patterns.
Number someNumber(std::mt19937_64& random, size_t block, char letter, unsigned width, const std::string& numeric) {
  if (numeric.ends_with("FLOAT")) return someFloat(random, width, numeric == "SFLOAT", letter == 'D');
  const uint64_t top = uint64_t{1} << (width - 1);
  const uint64_t ones = top - 1 + top;
  const uint64_t bits = block < 3 ? std::array<uint64_t, 3>{ones, top, 0}.at(block) : random() & ones;
  const long double asUnsigned = bits;
  const long double asSigned = bits & top ? asUnsigned - 2.0L * top : asUnsigned;
  if (numeric == "UNORM" || numeric == "SRGB") return {bits, asUnsigned / ones};
  if (numeric == "SNORM") return {bits, std::max(asSigned / (top - 1), -1.0L)};
  return {bits, numeric[0] == 'S' ? asSigned : asUnsigned};
}

// `fields` is such as "A2B10G10R10". A packed format lists them from the highest bit down.
void fillPlain(Case& plain, const std::string& name, const std::string& fields) {
  std::vector<std::pair<char, unsigned>> list;
  std::istringstream reader(fields);
  unsigned blockBits = 0;
  for (std::pair<char, unsigned> field; reader >> field.first >> field.second; blockBits += field.second)
    list.push_back(field);
  const unsigned wordBits = !has(name, "PACK") && fields != "X8D24" ? 0 : has(name, "PACK16") ? 16 : blockBits;
  const uint32_t blockWidth = std::ranges::count(fields, 'G') == 2 ? 2 : 1;

  std::mt19937_64 random(blockBits);
  for (uint32_t block = 0; block < plain.extent.width * plain.extent.height / blockWidth; ++block) {
    std::vector<Known> texels(blockWidth);
    unsigned passed = 0;
    const int sharedExponent = 13 + int(block % 4);
    for (const auto& [letter, width] : list) {
      Number number = someNumber(random, block, letter, width, fields[0] == 'E' ? "UINT" : plain.numeric);
      if (fields[0] == 'E') number.value = std::ldexp(number.value, sharedExponent - 15 - 9);
      if (letter == 'E') number.bits = sharedExponent;
      const unsigned place = wordBits ? passed / wordBits * wordBits + wordBits - passed % wordBits - width : passed;
      putBits(plain.bytes, size_t{block} * blockBits + place, width, letter == 'X' ? 0 : number.bits);
      passed += width;
      if (letter == 'X' || letter == 'E') continue;
      // A plane's components are read as R and G, whichever they stand for.
      const char channel = has(name, "PLANE") ? "RG"[texels[0].values.size()] : letter;
      texels[0].values.try_emplace(channel, number.value);
      texels.back().values[channel] = number.value;
    }
    for (uint32_t index = block * blockWidth; Known& texel : texels) {
      plain.texels.push_back({index % plain.extent.width, index / plain.extent.width, std::move(texel.values)});
      ++index;
    }
  }
}

std::vector<Case> plainCases(const std::string& name) {
  std::vector<std::pair<std::string, Case>> parts;
  std::istringstream reader(name.substr(std::string_view("VK_FORMAT_").size()));
  for (std::string word; std::getline(reader, word, '_');) {
    if (has("RGBADSE", word.substr(0, 1)) && std::isdigit(word.at(1))) {
      parts.emplace_back(word == "D24" ? "X8D24" : word, Case{});
    } else if (has(" UNORM SNORM USCALED SSCALED UINT SINT UFLOAT SFLOAT SRGB ", " " + word + " ")) {
      for (auto& [fields, part] : parts)
        if (part.numeric.empty()) part.numeric = word;
    }
  }
  std::vector<Case> cases;
  for (auto& [fields, part] : parts) {
    if (has(name, "PLANE")) {
      part.aspect = text("plane{}", cases.size());
      part.aspectBit = VK_IMAGE_ASPECT_PLANE_0_BIT << cases.size();
      if (!cases.empty() && !has(name, "_444_")) part.extent.width /= 2;
      if (!cases.empty() && has(name, "_420_")) part.extent.height /= 2;
    } else if (has(fields, "D") || has(fields, "S")) {
      part.aspect = has(fields, "D") ? "depth" : "stencil";
      part.aspectBit = has(fields, "D") ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_STENCIL_BIT;
    }
    fillPlain(part, name, fields);
    cases.push_back(part);
  }
  return cases;
}

// A block, and the channels of the first two texels of its top row.
struct Block {
  Bytes bytes;
  std::vector<long double> first;
  std::vector<long double> second;
};

// Its bytes come after those of `before`, and its channels ahead of them unless it is `green`.
Block join(const Block& before, Block after, bool green = false) {
  after.bytes.insert(after.bytes.begin(), before.bytes.begin(), before.bytes.end());
  after.first.insert(green ? after.first.begin() : after.first.end(), before.first.begin(), before.first.end());
  after.second.insert(green ? after.second.begin() : after.second.end(), before.second.begin(), before.second.end());
  return after;
}

Bytes bitsOf(const std::vector<std::pair<unsigned, uint64_t>>& fields) {
  Bytes bytes(16);
  for (size_t first = 0; const auto& [count, value] : fields) {
    putBits(bytes, first, count, value);
    first += count;
  }
  return bytes;
}

// The mode with one pair of plain 10-bit endpoints, of which the two texels take one each.
Block bc6Block(bool isSigned) {
  const auto valueOf = [&](int endpoint) {
    const int half =
        isSigned ? (((endpoint << 15) + 0x4000) >> 9) * 31 / 32 : (((endpoint << 16) + 0x8000) >> 10) * 31 / 64;
    return std::ldexp(1 + (half & 1023) / 1024.0L, (half >> 10) - 15);
  };
  const int scale = isSigned ? 1 : 2;
  Block block;
  std::vector<std::pair<unsigned, uint64_t>> fields{{5, 3}};
  for (const int endpoint : {247, 230, 200, 210, 280, 240}) {
    fields.emplace_back(10, endpoint * scale);
    (block.first.size() < 3 ? block.first : block.second).push_back(valueOf(endpoint * scale));
  }
  fields.insert(fields.end(), {{3, 0}, {4, 15}});
  block.bytes = bitsOf(fields);
  return block;
}

Block blockFor(const std::string& name) {
  const bool isSigned = has(name, "SNORM") || has(name, "SFLOAT");
  const auto byte = [](int value) { return value / 255.0L; };
  const Block opaque{{}, {1}, {1}};
  Block bc1{{0x00, 0xf8, 0x1f, 0x00, 0x08, 0, 0, 0}, {1, 0, 0}, {2 / 3.0L, 0, 1 / 3.0L}};
  const auto bc4 = [&](uint8_t indices, long double first, long double second) {
    return isSigned ? Block{{0x7f, 0x81, indices, 0, 0, 0, 0, 0}, {2 * first - 1}, {2 * second - 1}}
                    : Block{{0xff, 0x00, indices, 0, 0, 0, 0, 0}, {first}, {second}};
  };
  // Base colours of 132, 66 and 198, to which the first table adds 2 and 8.
  Block etc{
      {0x80, 0x40, 0xc0, 0x02, 0, 0, 0, 0x10}, {byte(134), byte(68), byte(200)}, {byte(140), byte(74), byte(206)}};
  // With a multiplier of 2, the first table adds -6 and 28.
  const auto eac = [&](uint8_t base) {
    const auto valueOf = [&](int value) {
      return has(name, "ETC2") ? byte(value) : isSigned ? value * 8 / 1023.0L : (value * 8 + 4) / 2047.0L;
    };
    return Block{{base, 0x20, 0, 0x0e, 0, 0, 0, 0}, {valueOf(base - 6)}, {valueOf(base + 28)}};
  };

  if (has(name, "BC1_RGB_")) return bc1;
  if (has(name, "BC1_RGBA_")) return join(opaque, bc1);
  if (has(name, "BC2_")) return join({{0x5f, 0, 0, 0, 0, 0, 0, 0}, {1}, {5 / 15.0L}}, bc1);
  if (has(name, "BC3_")) return join(bc4(0x10, 1, 6 / 7.0L), bc1);
  if (has(name, "BC4_")) return bc4(0x10, 1, 6 / 7.0L);
  if (has(name, "BC5_")) return join(bc4(0x10, 1, 6 / 7.0L), bc4(0x39, 0, 1 / 7.0L), true);
  if (has(name, "BC6H_")) return bc6Block(isSigned);
  // Mode 6: two endpoints of seven bits a channel, then a last bit for each.
  if (has(name, "BC7_"))
    return {bitsOf({{7, 64},
                    {7, 10},
                    {7, 100},
                    {7, 20},
                    {7, 90},
                    {7, 30},
                    {7, 80},
                    {7, 120},
                    {7, 70},
                    {2, 2},
                    {3, 0},
                    {4, 15}}),
            {byte(20), byte(40), byte(60), byte(240)},
            {byte(201), byte(181), byte(161), byte(141)}};
  if (has(name, "ETC2_R8G8B8_")) return etc;
  if (has(name, "ETC2_R8G8B8A1_")) return join(opaque, etc);
  if (has(name, "ETC2_R8G8B8A8_")) return join(eac(90), etc);
  if (has(name, "EAC_R11_")) return eac(90);
  if (has(name, "EAC_R11G11_")) return join(eac(90), eac(40), true);
  REQUIRE_MESSAGE(has(name, "ASTC_"), "there is no block for ", name);
  // A void extent: one colour.
  const std::vector<long double> color{byte(0x20), byte(0x80), byte(0xc0), 1};
  return {
      {0xfc, 0xfd, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x20, 0x20, 0x80, 0x80, 0xc0, 0xc0, 0xff, 0xff}, color, color};
}

// The block is the last of four, and the image's edges cut it short.
Case compressedCase(const api::Format& format) {
  const Block block = blockFor(format.name);
  const auto [width, height, depth] = format.blockExtent;
  Case compressed{.extent = {width + 3, height + 1, 1},
                  .numeric = has(format.name, "FLOAT")   ? "SFLOAT"
                             : has(format.name, "SNORM") ? "SNORM"
                                                         : "UNORM",
                  .bytes = Bytes(3 * block.bytes.size()),
                  .texels = {{width, height}, {width + 1, height}}};
  compressed.bytes.insert(compressed.bytes.end(), block.bytes.begin(), block.bytes.end());
  for (size_t channel = 0; channel < block.first.size(); ++channel) {
    compressed.texels[0].values["RGBA"[channel]] = block.first[channel];
    compressed.texels[1].values["RGBA"[channel]] = block.second[channel];
  }
  return compressed;
}

bool driverHas(const Scene& scene, const api::Format& format, VkImageUsageFlags usage) {
  // These belong to extensions of other vendors' hardware, and validation objects to the very question.
  for (const char* suffix : {"_IMG", "_NV", "_ARM", "_EXT"})
    if (std::string_view(format.name).ends_with(suffix)) return false;
  // Lavapipe lists blit features for the scaled formats, but makes no image of them, whatever its usage.
  VkFormatProperties features{};
  vkGetPhysicalDeviceFormatProperties(scene.physicalDevice(), format.format, &features);
  VkImageFormatProperties limits{};
  return (features.optimalTilingFeatures & VK_FORMAT_FEATURE_TRANSFER_DST_BIT) &&
         vkGetPhysicalDeviceImageFormatProperties(scene.physicalDevice(), format.format, VK_IMAGE_TYPE_2D,
                                                  VK_IMAGE_TILING_OPTIMAL, usage, 0, &limits) == VK_SUCCESS;
}

void upload(Scene& scene, const Image& image, Case part) {
  part.bytes.resize(alignUp(part.bytes.size(), 4));
  const Buffer buffer = scene.bufferOf("", wordsOf(part.bytes));
  scene.barrier({{image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}});
  const VkBufferImageCopy region{.imageSubresource = {part.aspectBit, 0, 0, 1}, .imageExtent = part.extent};
  vkCmdCopyBufferToImage(scene.commandBuffer(), buffer.handle, image.handle, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1,
                         &region);
}

long double numberIn(const protocol::Json& json) { return std::stold(json.text.substr(json.text[0] == '"' ? 1 : 0)); }

void checkTexels(Trace& trace, const std::string& name, const Case& part) {
  const long double tolerance = has(name, "BLOCK") ? 2.0L / 255 : 1e-15L;
  for (const Known& known : part.texels) {
    const auto texel =
        trace.call<protocol::GetTexel>({.resource = name, .aspect = part.aspect, .pixel = {known.x, known.y}});
    CHECK_FALSE(texel.source.undefined);
    REQUIRE(texel.channels.size() == known.values.size());
    for (size_t channel = 0; channel < texel.channels.size(); ++channel) {
      const long double expected = known.values.at(texel.channels[channel][0]);
      CHECK_MESSAGE(std::abs(numberIn(texel.values.at(channel)) - expected) <= tolerance, texel.channels[channel],
                    " at ", known.x, ", ", known.y, " is ", texel.values[channel].text, ", not ", expected);
    }
  }
}

// A tile and statistics come from the device's decoder, where exact values came from the host's.
void checkTile(Trace& trace, const std::string& name, const Case& part) {
  // Its sampler takes a neighbouring step of the palette for some texels of these.
  if (name.ends_with("SNORM_BLOCK") && isMesa22()) return;
  const bool isInteger = part.numeric.ends_with("INT") || part.numeric.ends_with("SCALED");
  const long double low = part.numeric == "SNORM" ? -1 : 0;
  const long double high = isInteger ? 255 : 1;
  const Words pixels = test::pixelsOfPng(
      trace.call<protocol::GetTextureTile>({.resource = name, .aspect = part.aspect, .channels = "RGBADS"})
          .picture.data.bytes);
  REQUIRE(pixels.size() == part.extent.width * part.extent.height);
  for (const Known& known : part.texels) {
    for (const auto& [channel, value] : known.values) {
      long double unit = std::clamp((value - low) / (high - low), 0.0L, 1.0L);
      if (part.numeric.ends_with("FLOAT") && channel != 'A' && channel != 'D')
        unit = unit <= 0.0031308L ? 12.92L * unit : 1.055L * std::pow(unit, 1 / 2.4L) - 0.055L;
      const size_t place = known.values.size() == 1 ? 0 : std::string_view("RGBA").find(channel);
      const uint32_t shown = pixels[known.y * part.extent.width + known.x] >> 8 * place & 255;
      CHECK_MESSAGE(std::abs(shown - unit * 255) <= (has(name, "BLOCK") ? 2 : 0.51L), channel, " at ", known.x, ", ",
                    known.y, " is shown as ", shown, ", not ", unit * 255);
    }
  }
}

// Every video format holds Cr as R, Y' as G and Cb as B. These are BT.601's coefficients for the narrow range.
void checkRgb(Trace& trace, const std::string& name, const std::vector<Case>& parts) {
  const int bits = std::stoi(name.substr(std::string_view("VK_FORMAT_G").size()));
  const auto byteOf = [&](const Case& part, const Known& pixel, char channel) {
    const uint32_t x = pixel.x * part.extent.width / kPlainExtent.width;
    const uint32_t y = pixel.y * part.extent.height / kPlainExtent.height;
    return part.texels.at(y * part.extent.width + x).values.at(channel) * ((1 << bits) - 1) / (1 << (bits - 8));
  };
  for (const Known& pixel : parts[0].texels) {
    const bool packed = parts.size() == 1;
    const long double luma = (byteOf(parts[0], pixel, packed ? 'G' : 'R') - 16) / 219;
    const long double cb = (byteOf(parts[packed ? 0 : 1], pixel, packed ? 'B' : 'R') - 128) / 224;
    const long double cr = (byteOf(parts.back(), pixel, parts.size() == 2 ? 'G' : 'R') - 128) / 224;
    const std::array rgb{luma + 1.402L * cr, luma - 0.344136L * cb - 0.714136L * cr, luma + 1.772L * cb};
    const auto texel = trace.call<protocol::GetTexel>({.resource = name, .pixel = {pixel.x, pixel.y}});
    for (size_t channel = 0; channel < rgb.size(); ++channel)
      CHECK(std::abs(numberIn(texel.values.at(channel)) - std::clamp(rgb.at(channel), 0.0L, 1.0L)) < 2e-5L);
  }
}

void checkStatistics(Trace& trace, const std::string& name, const Case& part) {
  const auto statistics =
      trace.call<protocol::GetTextureStatistics>({.resource = name, .aspect = part.aspect, .bins = 4});
  CHECK_FALSE(statistics.channels.empty());
  for (const auto& channel : statistics.channels) {
    std::vector<double> values;
    values.reserve(part.texels.size());
    for (const Known& known : part.texels) values.push_back(double(known.values.at(channel.name[0])));
    const auto near = [](double value) { return doctest::Approx(value).epsilon(2e-7); };
    CHECK(channel.minimum.value_or(NAN) == near(std::ranges::min(values)));
    CHECK(channel.maximum.value_or(NAN) == near(std::ranges::max(values)));
    CHECK(std::accumulate(channel.histogram.begin(), channel.histogram.end(), size_t{0}) == values.size());
  }
}

TEST_CASE("known texels come back right in every format that the driver has") {
  Options options{.features = [](Features& features) { features.core.textureCompressionBC = VK_TRUE; }};
  if (const char* moreFormats = "VK_KHR_maintenance5"; driverLacks({moreFormats}).empty())
    options.extensions = {moreFormats};
  Scene scene(options);
  constexpr VkImageUsageFlags kUsage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  std::map<std::string, std::vector<Case>> table;
  for (const api::Format& format : api::kAllFormats) {
    if (!driverHas(scene, format, kUsage)) continue;
    const auto& parts = table[format.name] =
        has(format.name, "BLOCK") ? std::vector{compressedCase(format)} : plainCases(format.name);
    const Image image =
        scene.image(format.name, {.format = format.format, .extent = parts.at(0).extent, .usage = kUsage});
    for (const Case& part : parts) upload(scene, image, part);
  }
  Trace trace = scene.captureAndOpen();

  MESSAGE(table.size(), " formats");
  for (const char* name : {"VK_FORMAT_R32_SINT", "VK_FORMAT_E5B9G9R9_UFLOAT_PACK32", "VK_FORMAT_BC7_SRGB_BLOCK"})
    CHECK(table.contains(name));
  for (const auto& entry : table) {
    if (has(entry.first, "PLANE") || has(entry.first, "_422_")) {
      INFO(entry.first, " rgb");
      checkRgb(trace, entry.first, entry.second);
    }
    for (const Case& part : entry.second) {
      INFO(entry.first, " ", part.aspect);
      checkTexels(trace, entry.first, part);
      checkTile(trace, entry.first, part);
      if (!has(entry.first, "BLOCK")) checkStatistics(trace, entry.first, part);
    }
  }
  // This also fails for any validation error so far.
  CHECK(trace.bytes("VK_FORMAT_R32_SINT") == table.at("VK_FORMAT_R32_SINT").at(0).bytes);
}

}  // namespace
}  // namespace vkscope::scenes
