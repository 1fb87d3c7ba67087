#include <algorithm>

#include "plugins/sdk/accesses.h"
#include "plugins/shaders/origin/inquiry.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins::shaders {
namespace {

protocol::ValuePlace placeAt(const model::Model& model, api::Id resource, const Moment& moment) {
  protocol::ValuePlace place{.resource = model.idText(resource)};
  if (moment.at) place.at = model.tree().path(*moment.at);
  if (moment.before) place.before = true;
  return place;
}

}  // namespace

uint32_t channelsOf(std::string_view letters) {
  uint32_t channels = 0;
  for (const char letter : letters) {
    const size_t bit = std::string_view("RGBA").find(letter);
    channels |= 1U << (bit < 4 ? bit : 0);
  }
  return channels;
}

std::string lettersOf(const model::Model& model, const TexelPlace& place) {
  const api::Format& format = api::formatOfAspect(model.image(place.image)->format, place.subresource.aspectMask);
  std::string letters;
  for (const char letter : std::string_view("RGBADS"))
    if ((channelsOf({&letter, 1}) & place.channels) &&
        std::ranges::any_of(format.components, [&](const api::Component& each) { return each.name == letter; }))
      letters += letter;
  return letters;
}

protocol::OriginInput inputAt(const model::Model& model, const TexelPlace& place, const Moment& moment) {
  const model::Resource& image = *model.findResource(place.image);
  const auto [x, y, z] = place.texel;
  protocol::ValuePlace asked = placeAt(model, place.image, moment);
  std::string title = text("{} [{}, {}", model.nameOf(place.image), x, y);
  asked.pixel = {x, y};
  if (image.image->imageType == VK_IMAGE_TYPE_3D) title += text(", {}", *(asked.slice = z));
  title += "]";
  if (place.subresource.mipLevel) asked.mip = place.subresource.mipLevel;
  if (place.subresource.arrayLayer) asked.layer = place.subresource.arrayLayer;
  if (place.subresource.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT) asked.aspect = "stencil";
  TexelPlace whole = place;
  whole.channels = 0xf;
  if (const std::string letters = lettersOf(model, place); letters != lettersOf(model, whole))
    title += " " + *(asked.channels = letters);
  if (const std::string part = model::describeSubresource(image, place.subresource); !part.empty())
    title += ", " + part;
  if (image.image->samples > 1) title += text(", sample {}", *(asked.sample = place.sample));
  return {.name = title, .kind = protocol::OriginInputKind::Texel, .place = asked, .title = title};
}

protocol::OriginInput inputAt(const model::Model& model, const BytesPlace& place, const Moment& moment) {
  protocol::ValuePlace asked = placeAt(model, place.buffer, moment);
  asked.offset = place.bytes.offset;
  asked.size = static_cast<uint32_t>(place.bytes.size);
  const std::string name = model.nameOf(place.buffer);
  const std::string title = place.bytes.size == 1
                                ? text("{} byte {}", name, place.bytes.offset)
                                : text("{} bytes {} to {}", name, place.bytes.offset, state::endOf(place.bytes) - 1);
  return {.name = title, .kind = protocol::OriginInputKind::Buffer, .place = asked, .title = title};
}

protocol::OriginInput inputAt(const model::Model& model, const OutputPlace& place) {
  protocol::ValuePlace asked{
      .resource = place.shader, .at = model.tree().path(place.draw), .channels = "", .location = place.location};
  std::string components;
  for (size_t i = 0; i < 4; ++i) {
    if (!(place.channels >> i & 1U)) continue;
    *asked.channels += "RGBA"[i];
    components += "xyzw"[i];
  }
  std::string title = text("{}.{} of ", place.location ? text("location {}", *place.location) : "position", components);
  if (place.vertex) {
    std::tie(asked.vertex, asked.instance) = std::pair(*place.vertex, place.instance);
    title += text("vertex {}", *place.vertex);
  } else {
    title += text("primitive {}", *(asked.primitive = place.primitive));
  }
  return {.name = title, .kind = protocol::OriginInputKind::StageInput, .place = asked, .title = title};
}

void nameCommand(const model::Model& model, model::NodeIndex node, protocol::ValueOrigin& origin) {
  const model::Tree& tree = model.tree();
  origin.node = tree.path(node);
  origin.label = tree.label(node);
  if (const model::NodeIndex pass = tree.renderPassAround(node); pass != model::kRoot) origin.pass = tree.label(pass);
}

std::span<const model::PlacedAccess> accessesUntil(Inquiry& inquiry, api::Id resource, const Moment& moment) {
  const auto& resources = possibleAccesses(inquiry.session).resources();
  const auto usage = resources.find(resource);
  if (usage == resources.end()) return {};
  if (usage->second.aliased)
    inquiry.warnings.push_back(text("{} shares its memory with another resource, whose writes are not followed.",
                                    inquiry.model.nameOf(resource)));
  const std::span<const model::PlacedAccess> all = usage->second.accesses;
  if (!moment.at) return all;
  const model::NodeIndex last = moment.before ? *moment.at - 1 : inquiry.model.tree().lastOf(*moment.at);
  const auto end = std::ranges::find_if(all, [&](const model::PlacedAccess& each) {
    const bool isHosts = each.how.use == state::Use::Host || each.how.use == state::Use::Restore;
    // The contents that a resource starts with are restored only just before its first use.
    return each.position.node > (isHosts && moment.before ? *moment.at : last) && each.how.use != state::Use::Restore;
  });
  return {all.begin(), end};
}

}  // namespace vkscope::plugins::shaders
