// Maps a place that a copy, a blit or a resolve wrote to the place that it read.
#include <algorithm>
#include <cmath>

#include "plugins/shaders/origin/inquiry.h"
#include "replay/api/structures.h"

namespace vkscope::plugins::shaders {
namespace {

using api::CallId;
using Inputs = std::vector<protocol::OriginInput>;
using Point = std::array<int64_t, 3>;

Point pointOf(VkOffset3D offset) { return {offset.x, offset.y, offset.z}; }
Point pointOf(VkExtent3D extent) { return {extent.width, extent.height, extent.depth}; }

// From the corner of a region, if the place is in it. A layer counts as a slice.
std::optional<Point> within(const TexelPlace& place, const VkImageSubresourceLayers& layers, Point corner, Point size) {
  const VkImageSubresource& own = place.subresource;
  const uint32_t layer = own.arrayLayer - layers.baseArrayLayer;
  if (!(layers.aspectMask & own.aspectMask) || layers.mipLevel != own.mipLevel ||
      own.arrayLayer < layers.baseArrayLayer || layer >= layers.layerCount)
    return std::nullopt;
  Point from{};
  for (size_t i = 0; i < from.size(); ++i) {
    from[i] = place.texel[i] - corner[i];
    if (from[i] < 0 || from[i] >= size[i]) return std::nullopt;
  }
  from[2] += layer;
  return from;
}

class Sources {
 public:
  Sources(const model::Model& model, model::NodeIndex node) : model_(model), moment_{node, true} {}

  template <class Copy>
  Inputs ofCopy(const Copy& copy, const TexelPlace& place) const {
    const VkImageCreateInfo* image = model_.image(api::idOf(copy.srcImage));
    for (const auto& region : api::items(copy.pRegions, copy.regionCount)) {
      const auto from = within(place, region.dstSubresource, pointOf(region.dstOffset), pointOf(region.extent));
      if (!from || !image) continue;
      // The region then counts the source's texels, of which a block makes one here.
      if (api::formatOfAspect(image->format, region.srcSubresource.aspectMask).compressed)
        return inBlocks(api::idOf(copy.srcImage));
      TexelPlace source = texelOf(api::idOf(copy.srcImage), region.srcSubresource, pointOf(region.srcOffset), *from);
      if (region.srcSubresource.aspectMask & place.subresource.aspectMask)
        source.subresource.aspectMask = place.subresource.aspectMask;
      source.sample = place.sample;
      // A copy between formats moves bytes, whatever channels they are in.
      if (image->format == model_.image(place.image)->format) source.channels = place.channels;
      if (image->samples != model_.image(place.image)->samples) return samplesOf(model_, source, moment_);
      return {inputAt(model_, source, moment_)};
    }
    return {};
  }

  template <class Blit>
  Inputs ofBlit(const Blit& blit, const TexelPlace& place) const {
    for (const auto& region : api::items(blit.pRegions, blit.regionCount)) {
      const Point a = pointOf(region.dstOffsets[0]);
      const Point b = pointOf(region.dstOffsets[1]);
      const Point c = pointOf(region.srcOffsets[0]);
      const Point d = pointOf(region.srcOffsets[1]);
      Point corner{};
      Point size{};
      for (size_t i = 0; i < a.size(); ++i)
        std::tie(corner[i], size[i]) = std::pair(std::min(a[i], b[i]), std::abs(b[i] - a[i]));
      if (!within(place, region.dstSubresource, corner, size) || !model_.image(api::idOf(blit.srcImage))) continue;
      Point read{};
      bool scales = false;
      for (size_t i = 0; i < a.size(); ++i) {
        const double along = (place.texel[i] + 0.5 - double(a[i])) / double(b[i] - a[i]);
        read[i] = static_cast<int64_t>(std::floor(double(c[i]) + (along * double(d[i] - c[i]))));
        scales |= std::abs(d[i] - c[i]) != size[i];
      }
      const int64_t layer = place.subresource.arrayLayer - region.dstSubresource.baseArrayLayer;
      TexelPlace source = texelOf(api::idOf(blit.srcImage), region.srcSubresource, read, {0, 0, layer});
      source.subresource.aspectMask = place.subresource.aspectMask;
      source.channels = place.channels;
      if (lettersOf(model_, source).empty())
        return {
            {.name = model_.nameOf(source.image), .doubt = "The image lacks these channels, so they are constants."}};
      protocol::OriginInput input = inputAt(model_, source, moment_);
      if (scales && blit.filter != VK_FILTER_NEAREST)
        input.doubt = "An estimate: the blit filters the texels around it.";
      return {input};
    }
    return {};
  }

  template <class Copy>
  Inputs ofUpload(const Copy& copy, const TexelPlace& place) const {
    const uint64_t size = texelBytesOf(place.image, place.subresource.aspectMask);
    for (const auto& region : api::items(copy.pRegions, copy.regionCount)) {
      const auto from =
          within(place, region.imageSubresource, pointOf(region.imageOffset), pointOf(region.imageExtent));
      if (!from) continue;
      const auto [width, height] = pitchOf(region);
      const uint64_t texel = ((((*from)[2] * height) + (*from)[1]) * width) + (*from)[0];
      return {inputAt(model_, BytesPlace{api::idOf(copy.srcBuffer), {region.bufferOffset + (texel * size), size}},
                      moment_)};
    }
    return {};
  }

  template <class Copy>
  Inputs ofCopy(const Copy& copy, const BytesPlace& place) const {
    for (const auto& region : api::items(copy.pRegions, copy.regionCount))
      if (state::intersection(place.bytes, {region.dstOffset, region.size}).size == place.bytes.size) {
        const state::Range read{region.srcOffset + (place.bytes.offset - region.dstOffset), place.bytes.size};
        return {inputAt(model_, BytesPlace{api::idOf(copy.srcBuffer), read}, moment_)};
      }
    return {};
  }

  template <class Copy>
  Inputs ofDownload(const Copy& copy, const BytesPlace& place) const {
    Inputs inputs;
    const api::Id image = api::idOf(copy.srcImage);
    for (const auto& region : api::items(copy.pRegions, copy.regionCount)) {
      if (!model_.image(image) || state::endOf(place.bytes) <= region.bufferOffset) continue;
      const api::Format& format = api::formatOfAspect(model_.image(image)->format, region.imageSubresource.aspectMask);
      if (format.blockExtent.width != 1) return inBlocks(image);
      const auto [width, height] = pitchOf(region);
      const uint64_t first =
          (std::max(place.bytes.offset, region.bufferOffset) - region.bufferOffset) / format.blockBytes;
      const uint64_t last = (state::endOf(place.bytes) - 1 - region.bufferOffset) / format.blockBytes;
      const uint64_t slices = uint64_t{region.imageExtent.depth} *
                              std::min(region.imageSubresource.layerCount, model_.image(image)->arrayLayers);
      for (uint64_t texel = first; texel <= last; ++texel) {
        const Point from{int64_t(texel % width), int64_t(texel / width % height), int64_t(texel / width / height)};
        if (from[0] < region.imageExtent.width && from[1] < region.imageExtent.height && uint64_t(from[2]) < slices)
          inputs.push_back(
              inputAt(model_, texelOf(image, region.imageSubresource, pointOf(region.imageOffset), from), moment_));
      }
    }
    return inputs;
  }

 private:
  Inputs inBlocks(api::Id image) const {
    return {{.name = model_.nameOf(image), .doubt = "Its format keeps texels in blocks, which are not followed."}};
  }

  uint64_t texelBytesOf(api::Id image, VkImageAspectFlags aspect) const {
    return api::formatOfAspect(model_.image(image)->format, aspect).blockBytes;
  }

  template <class Region>
  static std::pair<uint64_t, uint64_t> pitchOf(const Region& region) {
    return {std::max({region.bufferRowLength, region.imageExtent.width, 1U}),
            std::max({region.bufferImageHeight, region.imageExtent.height, 1U})};
  }

  TexelPlace texelOf(api::Id image, const VkImageSubresourceLayers& layers, Point corner, Point from) const {
    const auto layer = static_cast<uint32_t>(model_.image(image)->imageType == VK_IMAGE_TYPE_3D ? 0 : from[2]);
    return {image,
            {layers.aspectMask, layers.mipLevel, layers.baseArrayLayer + layer},
            {uint32_t(corner[0] + from[0]), uint32_t(corner[1] + from[1]), uint32_t(corner[2] + from[2] - layer)}};
  }

  const model::Model& model_;
  Moment moment_;
};

}  // namespace

Inputs samplesOf(const model::Model& model, TexelPlace place, const Moment& moment) {
  Inputs inputs;
  const uint32_t samples = model.image(place.image)->samples;
  for (place.sample = 0; place.sample < samples; ++place.sample) {
    inputs.push_back(inputAt(model, place, moment));
    const char* format = api::formatOfAspect(model.image(place.image)->format, place.subresource.aspectMask).name;
    if (place.subresource.aspectMask != VK_IMAGE_ASPECT_COLOR_BIT || std::string_view(format).ends_with("INT"))
      inputs.back().doubt = "Every sample is listed, though the resolve may have taken only one.";
  }
  return inputs;
}

Inputs sourcesOf(const model::Model& model, model::NodeIndex node, const TexelPlace& place) {
  const api::Record& call = model.tree()[node].call;
  const Sources sources(model, node);
  switch (call.call) {
    case CallId::CmdCopyImage: return sources.ofCopy(call.as<api::CmdCopyImage>(), place);
    case CallId::CmdCopyImage2: return sources.ofCopy(*call.as<api::CmdCopyImage2>().pCopyImageInfo, place);
    case CallId::CmdResolveImage: return sources.ofCopy(call.as<api::CmdResolveImage>(), place);
    case CallId::CmdResolveImage2: return sources.ofCopy(*call.as<api::CmdResolveImage2>().pResolveImageInfo, place);
    case CallId::CmdBlitImage: return sources.ofBlit(call.as<api::CmdBlitImage>(), place);
    case CallId::CmdBlitImage2: return sources.ofBlit(*call.as<api::CmdBlitImage2>().pBlitImageInfo, place);
    case CallId::CmdCopyBufferToImage: return sources.ofUpload(call.as<api::CmdCopyBufferToImage>(), place);
    case CallId::CmdCopyBufferToImage2:
      return sources.ofUpload(*call.as<api::CmdCopyBufferToImage2>().pCopyBufferToImageInfo, place);
    default: return {};
  }
}

Inputs sourcesOf(const model::Model& model, model::NodeIndex node, const BytesPlace& place) {
  const api::Record& call = model.tree()[node].call;
  const Sources sources(model, node);
  switch (call.call) {
    case CallId::CmdCopyBuffer: return sources.ofCopy(call.as<api::CmdCopyBuffer>(), place);
    case CallId::CmdCopyBuffer2: return sources.ofCopy(*call.as<api::CmdCopyBuffer2>().pCopyBufferInfo, place);
    case CallId::CmdCopyImageToBuffer: return sources.ofDownload(call.as<api::CmdCopyImageToBuffer>(), place);
    case CallId::CmdCopyImageToBuffer2:
      return sources.ofDownload(*call.as<api::CmdCopyImageToBuffer2>().pCopyImageToBufferInfo, place);
    default: return {};
  }
}

}  // namespace vkscope::plugins::shaders
