#include "plugins/shaders/origin/bound_places.h"

#include <algorithm>
#include <cmath>

#include "plugins/sdk/shader_names.h"
#include "replay/api/structures.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins::shaders {
namespace {

using InputKind = spirv::SliceInput::Kind;
using Watched = spirv::WatchedPlace;

protocol::OriginInput unfollowed(protocol::OriginInputKind kind, std::string why) {
  return {.kind = kind, .doubt = std::move(why)};
}

// Rounded down, and far from any overflow. A NaN is zero.
int64_t wholeOf(double number) {
  return std::isnan(number) ? 0 : int64_t(std::floor(std::clamp(number, -0x1p40, 0x1p40)));
}

// Nothing for the border.
std::optional<int64_t> wrap(int64_t texel, int64_t size, VkSamplerAddressMode mode) {
  const auto modulo = [&](int64_t period) { return ((texel % period) + period) % period; };
  switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return modulo(size);
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return std::min(modulo(2 * size), (2 * size) - 1 - modulo(2 * size));
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return std::clamp<int64_t>(texel, 0, size - 1);
    case VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE: return std::min(texel < 0 ? -1 - texel : texel, size - 1);
    default: return texel >= 0 && texel < size ? std::optional(texel) : std::nullopt;
  }
}

// Turns a direction into coordinates on a face, and gives the face.
uint32_t projectOnCube(std::vector<double>& at) {
  const auto [x, y, z] = std::tuple(at[0], at[1], at[2]);
  const uint32_t axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
  const uint32_t face = (2 * axis) + (at[axis] < 0 ? 1 : 0);
  const double major = std::abs(at[axis]);
  at[0] = (std::array{-z, z, x, x, x, -x}[face] / major / 2) + 0.5;
  at[1] = (std::array{-y, -y, z, -z, -y, -y}[face] / major / 2) + 0.5;
  return face;
}

uint32_t channelsBehind(const VkComponentMapping& swizzle, uint32_t seen) {
  uint32_t channels = 0;
  for (uint32_t i = 0; const VkComponentSwizzle from : {swizzle.r, swizzle.g, swizzle.b, swizzle.a}) {
    const bool counts = seen >> i & 1U;
    if (counts && from == VK_COMPONENT_SWIZZLE_IDENTITY) channels |= 1U << i;
    if (counts && from >= VK_COMPONENT_SWIZZLE_R && from <= VK_COMPONENT_SWIZZLE_A)
      channels |= 1U << (from - VK_COMPONENT_SWIZZLE_R);
    ++i;
  }
  return channels;
}

}  // namespace

BoundPlaces::BoundPlaces(const model::Model& model, model::NodeIndex action)
    : model_(model), action_(action), state_(model::commandStateAt(model, action)), cursor_(model.addressChanges()) {
  const state::DescriptorSets sets = model::descriptorSetsAt(model, action);
  for (const auto& [number, set] : state_.sets) {
    const state::DescriptorSet* contents = set.contents(sets);
    if (!contents) continue;
    for (const state::DescriptorSet::Binding& binding : contents->bindings()) {
      for (uint32_t i = 0; i < binding.immutableSamplers.size(); ++i)
        bound_[{number, binding.number, i}].immutableSampler = binding.immutableSamplers[i];
      for (uint32_t i = 0; i < binding.slots.size(); ++i) {
        if (!binding.slots[i].isWritten()) continue;
        state::Descriptor& descriptor = bound_[{number, binding.number, i}].descriptor = binding.slots[i];
        descriptor.offset += set.dynamicOffset(*contents, binding.number, i);
      }
    }
  }
}

const BoundPlaces::Bound* BoundPlaces::find(const std::optional<spirv::BoundAt>& at) const {
  const auto found = at ? bound_.find(*at) : bound_.end();
  return found == bound_.end() ? nullptr : &found->second;
}

const state::Addresses& BoundPlaces::addresses() {
  const model::Step* batch = model::batchAround(model_, action_);
  return cursor_.at(batch ? batch->device : 0, action_);
}

std::vector<Watched> BoundPlaces::waysTo(const TexelPlace& place) const {
  std::vector<Watched> ways;
  for (const auto& [at, bound] : bound_) {
    const VkImageViewCreateInfo* view = model_.imageView(bound.descriptor.target);
    if (bound.descriptor.type != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || !view || api::idOf(view->image) != place.image)
      continue;
    const VkImageSubresourceRange& range = view->subresourceRange;
    const uint32_t layer = place.subresource.arrayLayer + place.texel[2];
    if (range.baseMipLevel != place.subresource.mipLevel || layer < range.baseArrayLayer ||
        (view->viewType != VK_IMAGE_VIEW_TYPE_3D && layer - range.baseArrayLayer >= range.layerCount))
      continue;
    Watched way{Watched::Kind::Texel, at.set, at.binding, at.element, 0, 0, {place.texel[0], place.texel[1]}};
    way.texel[view->viewType == VK_IMAGE_VIEW_TYPE_1D_ARRAY ? 1 : 2] = layer - range.baseArrayLayer;
    ways.push_back(way);
  }
  return ways;
}

void BoundPlaces::addTexelWays(const spirv::BoundAt& at, api::Id viewId, const BytesPlace& place,
                               std::vector<BytesWay>& ways) const {
  const VkBufferViewCreateInfo* view = model_.infoOf<api::CreateBufferView>(viewId);
  const api::Format* format = view ? api::findFormat(view->format) : nullptr;
  if (!format || api::idOf(view->buffer) != place.buffer) return;
  const state::Range part = state::intersection(place.bytes, {view->offset, view->range});
  if (!part.size) return;
  for (uint64_t texel = (part.offset - view->offset) / format->blockBytes;; ++texel) {
    const state::Range bytes{view->offset + (texel * format->blockBytes), format->blockBytes};
    if (bytes.offset >= state::endOf(part)) break;
    uint32_t channels = 0;
    for (uint64_t start = bytes.offset; const api::Component& each : format->components) {
      const state::Range own{start, each.bits / 8U};
      start += own.size;
      if (format->packedBits || state::intersection(own, part).size) channels |= channelsOf({&each.name, 1});
    }
    const Watched watched{Watched::Kind::Texel, at.set, at.binding, at.element, 0, 0, {static_cast<uint32_t>(texel)}};
    ways.push_back({.target = {.place = watched, .channels = channels}, .texel = bytes});
  }
}

std::vector<BoundPlaces::BytesWay> BoundPlaces::waysTo(const BytesPlace& place) {
  std::vector<BytesWay> ways;
  for (const auto& [at, bound] : bound_) {
    const state::Descriptor& descriptor = bound.descriptor;
    if (descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) addTexelWays(at, descriptor.target, place, ways);
    const state::Range part = state::intersection(place.bytes, {descriptor.offset, descriptor.size});
    const bool isStorage = descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
                           descriptor.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    if (!isStorage || descriptor.target != place.buffer || !part.size) continue;
    const Watched watched{Watched::Kind::Bytes,
                          at.set,
                          at.binding,
                          at.element,
                          part.offset - descriptor.offset,
                          static_cast<uint32_t>(part.size)};
    ways.push_back({{watched}, descriptor.offset});
  }
  const auto& buffers = addresses().buffers();
  if (const auto found = buffers.find(place.buffer); found != buffers.end()) {
    const Watched watched{.kind = Watched::Kind::Address,
                          .start = found->second.offset + place.bytes.offset,
                          .size = static_cast<uint32_t>(place.bytes.size)};
    ways.push_back({{watched}, -found->second.offset});
  }
  return ways;
}

protocol::OriginInput BoundPlaces::ofBytes(api::Id buffer, state::Range bytes) const {
  const VkBufferCreateInfo* info = model_.buffer(buffer);
  if (!info || state::endOf(bytes) > info->size)
    return unfollowed(protocol::OriginInputKind::Buffer, "It lies outside the buffer that is bound.");
  return inputAt(model_, BytesPlace{buffer, bytes}, {action_, true});
}

protocol::OriginInput BoundPlaces::ofTexel(const spirv::SliceInput& input,
                                           const protocol::ShaderInvocation& reader) const {
  const auto refuse = [](const char* why) { return unfollowed(protocol::OriginInputKind::Texel, why); };
  const spirv::TexelRequest& request = input.texel;
  const Bound* bound = find(input.descriptor);
  std::vector<double> at = request.coordinates;
  at.resize(4);
  if (const auto* texels = bound ? model_.infoOf<api::CreateBufferView>(bound->descriptor.target) : nullptr) {
    const api::Format* format = api::findFormat(texels->format);
    const uint64_t size = format ? format->blockBytes : 1;
    if (at[0] < 0 || (at[0] + 1) * double(size) > double(texels->range)) return refuse("It lies outside the view.");
    return ofBytes(api::idOf(texels->buffer), {texels->offset + (wholeOf(at[0]) * size), size});
  }
  const VkImageViewCreateInfo* view = bound ? model_.imageView(bound->descriptor.target) : nullptr;
  const model::Resource* image = view ? model_.findResource(api::idOf(view->image)) : nullptr;
  if (!image || !image->image) return refuse("No image is bound there.");
  const api::Format* format = api::findFormat(image->image->format);
  if (!format || !format->planes.empty()) return refuse("Its format keeps texels in planes, which are not followed.");

  const VkImageSubresourceRange& range = view->subresourceRange;
  const uint32_t levels = std::min(range.levelCount, image->image->mipLevels - range.baseMipLevel);
  const uint32_t layers = std::min(range.layerCount, image->image->arrayLayers - range.baseArrayLayer);
  const Bound* samplers = request.sampled ? find(request.sampler) : nullptr;
  const VkSamplerCreateInfo* sampler =
      samplers ? model_.infoOf<api::CreateSampler>(samplers->immutableSampler ? samplers->immutableSampler
                                                                              : samplers->descriptor.sampler)
               : nullptr;
  if (request.sampled && !sampler) return refuse("No sampler is bound there.");
  if (!levels || !layers) return refuse("It lies outside the image.");

  std::vector<std::string> doubts;
  int64_t level = wholeOf(request.lod.value_or(0));
  if (sampler) {
    const double lod = std::min<double>(
        std::max<double>(request.lod.value_or(0) + sampler->mipLodBias, sampler->minLod), sampler->maxLod);
    level = request.gathers ? 0 : std::clamp<int64_t>(-wholeOf(0.5 - lod), 0, levels - 1);
    if (request.gathers || sampler->magFilter != VK_FILTER_NEAREST || sampler->minFilter != VK_FILTER_NEAREST ||
        sampler->anisotropyEnable)
      doubts.emplace_back("the sample takes in the texels around this one");
    if (levels > 1 && sampler->maxLod > sampler->minLod && !request.gathers &&
        (!request.lod || (sampler->mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR && lod != double(level))))
      doubts.emplace_back("the device may have read other mip levels");
  }
  const size_t axes = request.dim == SpvDim1D ? 1 : request.dim == SpvDim3D || request.dim == SpvDimCube ? 3 : 2;
  int64_t layer = !request.arrayed ? 0 : sampler ? wholeOf(std::nearbyint(at[axes])) : wholeOf(at[axes]);
  const bool isCube = request.dim == SpvDimCube;
  if (sampler) layer = std::clamp<int64_t>(layer, 0, std::max(layers / (isCube ? 6 : 1), 1U) - 1);
  if (isCube) layer = sampler ? (layer * 6) + projectOnCube(at) : wholeOf(at[2]);
  if (request.dim == SpvDimSubpassData) {
    if (!reader.pixel) return refuse("The fragment's pixel is not known.");
    at = {double((*reader.pixel)[0]), double((*reader.pixel)[1]), 0};
    if (layers > 1) doubts.emplace_back("the fragment may be of another layer");
  }
  if (level < 0 || level >= levels || layer < 0 || layer >= layers || request.sample >= uint32_t{image->image->samples})
    return refuse("It lies outside the image.");

  const VkImageAspectFlags aspect = range.aspectMask & (~range.aspectMask + 1);
  TexelPlace place{image->id, {aspect, uint32_t(range.baseMipLevel + level), uint32_t(range.baseArrayLayer + layer)}};
  const VkExtent3D extent = model::texelLayout(*image, place.subresource).extent;
  for (size_t i = 0; i < (isCube ? 2 : axes); ++i) {
    const int64_t size = std::array{extent.width, extent.height, extent.depth}[i];
    const double scale = sampler && !sampler->unnormalizedCoordinates ? double(size) : 1;
    const VkSamplerAddressMode mode =
        !sampler ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER
        : isCube ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE
                 : std::array{sampler->addressModeU, sampler->addressModeV, sampler->addressModeW}[i];
    const std::optional<int64_t> texel =
        wrap(wholeOf(at[i] * scale) + (i < request.offset.size() ? wholeOf(request.offset[i]) : 0), size, mode);
    if (!texel) return refuse(sampler ? "It is the sampler's border colour." : "It lies outside the image.");
    place.texel[i] = static_cast<uint32_t>(*texel);
  }
  place.sample = request.sample;
  place.channels = channelsBehind(view->components, input.channels);
  if (view->format != image->image->format && place.channels) place.channels = 0xf;
  if (lettersOf(model_, place).empty()) return refuse("The image lacks these channels, so they are constants.");

  protocol::OriginInput found = inputAt(model_, place, {action_, true});
  if (!doubts.empty())
    found.doubt = text("An estimate: {}{}.", doubts[0], doubts.size() > 1 ? ", and " + doubts[1] : "");
  return found;
}

protocol::OriginInput BoundPlaces::ofAttribute(uint32_t location, uint32_t vertex, uint32_t instance) const {
  const model::FixedState& fixed = state_.fixed;
  const auto refuse = [](const char* why) { return unfollowed(protocol::OriginInputKind::StageInput, why); };
  const auto attribute = std::ranges::find(fixed.attributes, location, &VkVertexInputAttributeDescription::location);
  if (attribute == fixed.attributes.end()) return refuse("The draw has no such attribute.");
  const auto binding = std::ranges::find(fixed.vertexBindings, attribute->binding, &model::VertexBinding::binding);
  const auto bound = state_.vertexBuffers.find(attribute->binding);
  const api::Format* format = api::findFormat(attribute->format);
  if (binding == fixed.vertexBindings.end() || bound == state_.vertexBuffers.end() || !format)
    return refuse("No buffer is bound for it.");
  const bool isPerInstance = binding->rate == VK_VERTEX_INPUT_RATE_INSTANCE;
  if (isPerInstance && binding->divisor != 1) return refuse("An attribute with a divisor is not followed.");
  const uint64_t start = (uint64_t{isPerInstance ? instance : vertex} * binding->stride) + attribute->offset;
  return ofBytes(bound->second.buffer, {bound->second.offset + start, format->blockBytes});
}

protocol::OriginInput BoundPlaces::ofStageInput(const spirv::SliceInput& input,
                                                const protocol::ShaderInvocation& reader) const {
  if (input.location && reader.vertex) return ofAttribute(*input.location, *reader.vertex, reader.instance.value_or(0));
  std::vector<std::string> earlier;
  for (const api::Id owner : state_.shaders)
    for (const NamedShader& each : shadersOf(model_, owner))
      if (each.stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT) earlier.push_back(each.name.id);
  if (!input.location || !reader.pixel || !reader.primitive || earlier.size() != 1)
    return unfollowed(protocol::OriginInputKind::StageInput, "The stage before is not followed.");
  protocol::OriginInput found =
      inputAt(model_, OutputPlace{action_, earlier[0], input.location, input.channels, *reader.primitive});
  if (input.isFlat) found.doubt = "It is flat, so only one of the primitive's vertices counts. All are listed.";
  return found;
}

protocol::OriginInput BoundPlaces::describe(const spirv::SliceInput& input, VkShaderStageFlagBits stage,
                                            const protocol::ShaderInvocation& reader) {
  using Told = protocol::OriginInputKind;
  switch (input.kind) {
    case InputKind::Texel: return ofTexel(input, reader);
    case InputKind::Bytes: {
      const Bound* bound = find(input.descriptor);
      if (!bound) return unfollowed(Told::Buffer, "No buffer is bound there. It may be an inline uniform block.");
      if (state::endOf({input.start, input.size}) > bound->descriptor.size) return ofBytes(0, {});
      return ofBytes(bound->descriptor.target, {bound->descriptor.offset + input.start, input.size});
    }
    case InputKind::Address: {
      const std::optional<state::Addresses::Place> found = addresses().find(input.start);
      if (!found) return unfollowed(Told::Buffer, "No buffer has that address.");
      return ofBytes(found->buffer, {found->bytes.offset, input.size});
    }
    case InputKind::PushConstant: {
      protocol::OriginInput pushed{.kind = Told::PushConstant};
      for (const model::Push& each : state_.pushes)
        if ((each.stages & stage) &&
            state::intersection({each.offset, each.bytes.size()}, {input.start, input.size}).size)
          pushed.node = model_.tree().path(each.node);
      return pushed;
    }
    case InputKind::BuiltIn: return {.kind = Told::BuiltIn};
    case InputKind::StageInput: return ofStageInput(input, reader);
    case InputKind::Shared:
      return unfollowed(Told::Shared, "Shared memory is not followed past a barrier or an atomic.");
    case InputKind::Other: break;
  }
  return unfollowed(Told::Other, "It comes from another shader, or nothing has written it.");
}

}  // namespace vkscope::plugins::shaders
