#include "plugins/inspector/bound/names.h"

#include <algorithm>

#include "plugins/inspector/bound/blanks.h"
#include "plugins/inspector/bound/wording.h"
#include "plugins/inspector/candidates.h"
#include "plugins/sdk/image_shape.h"
#include "plugins/sdk/resource_names.h"
#include "replay/base/error.h"
#include "replay/base/units.h"
#include "replay/model/lookup.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins::inspector::bound {
namespace {

using api::Id;
using protocol::InspectedKind;

void placeAt(const model::Model& model, Named& named, const VkImageSubresource& part) {
  named.description.mip = part.mipLevel;
  // The layers of a view of a 3D image are slices.
  const bool sliced = model.findResource(named.id)->image->imageType == VK_IMAGE_TYPE_3D;
  (sliced ? named.description.slice : named.description.layer) = part.arrayLayer;
  for (const auto& [bit, name] : {std::pair{VK_IMAGE_ASPECT_STENCIL_BIT, "stencil"},
                                  {VK_IMAGE_ASPECT_DEPTH_BIT, "depth"},
                                  {VK_IMAGE_ASPECT_PLANE_2_BIT, "plane2"},
                                  {VK_IMAGE_ASPECT_PLANE_1_BIT, "plane1"},
                                  {VK_IMAGE_ASPECT_PLANE_0_BIT, "plane0"}})
    if (part.aspectMask & bit) named.description.aspect = name;
}

std::optional<Named> follow(const model::Model& model, Id id) {
  const VkImageViewCreateInfo* view = model.imageView(id);
  const auto* texels = model.infoOf<api::CreateBufferView>(id);
  if (view) id = api::idOf(view->image);
  if (texels) id = api::idOf(texels->buffer);
  const std::optional<protocol::Inspected> description = describe(model, id);
  if (!description) return std::nullopt;
  Named named{id, *description};
  if (view && description->kind == InspectedKind::Image) {
    const VkImageSubresourceRange& range = view->subresourceRange;
    placeAt(model, named, {range.aspectMask, range.baseMipLevel, range.baseArrayLayer});
    if (view->format != model.findResource(id)->image->format)
      named.description.format = api::valueName("VkFormat", view->format);
  } else if (texels) {
    named.description.format = api::valueName("VkFormat", texels->format);
    named.description.offset = texels->offset;
    if (texels->range != VK_WHOLE_SIZE) named.description.size = texels->range;
  }
  return named;
}

std::optional<Named> findExactly(const model::Model& model, std::string_view name, std::optional<model::NodeIndex> at) {
  std::vector<Id> named;
  Id unviewable = 0;
  for (const auto& [id, object] : model.objects()) {
    if (model.idText(id) == name || std::to_string(id) == name) {
      if (std::optional<Named> found = follow(model, id)) return found;
      unviewable = id;
    }
    if (!name.empty() && model.debugName(id) == name && follow(model, id)) named.push_back(id);
  }
  // Programs often give a view the name of its image.
  const auto isView = [&](Id id) { return !describe(model, id); };
  if (!std::ranges::all_of(named, isView)) std::erase_if(named, isView);
  if (named.size() == 1) return follow(model, named[0]);
  if (!named.empty()) {
    std::ranges::sort(named);
    const std::string list = listSome(named, [&](Id id) {
      return text("{} ({})", model.idText(id), follow(model, id).value_or(Named{}).description.detail);
    });
    fail(ErrorCode::InvalidParams, "{} objects are named \"{}\"; choose one by its id: {}", named.size(), name, list);
  }
  if (unviewable)
    fail(ErrorCode::InvalidParams,
         "{} has no viewer: choose an image, a buffer, an acceleration structure, a pipeline, a sampler or a shader",
         model.idText(unviewable));
  for (const model::Slot& slot : model::slotsAt(model, at.value_or(model::kRoot))) {
    std::optional<Named> image = slot.name == name ? follow(model, slot.image.resource->id) : std::nullopt;
    if (!image) continue;
    const VkImageSubresource& part = slot.image.subresource;
    placeAt(model, *image, {part.aspectMask, part.mipLevel, part.arrayLayer + slot.image.slice});
    return image;
  }
  return std::nullopt;
}

}  // namespace

std::optional<protocol::Inspected> describe(const model::Model& model, Id object) {
  const state::Object* found = model.find(object);
  if (!found) return std::nullopt;
  protocol::Inspected about{.id = model.idText(object), .name = model.nameOf(object)};
  if (const model::Resource* resource = model.findResource(object)) {
    about.kind = resource->image ? InspectedKind::Image : InspectedKind::Buffer;
    about.detail = resource->image ? describeImageShape(*resource->image) : humanBytes(resource->buffer->size);
  } else if (const auto* structure = model.infoOf<api::CreateAccelerationStructureKHR>(object)) {
    about.kind = InspectedKind::Structure;
    about.detail =
        text("{}, {}", plainName("VkAccelerationStructureTypeKHR", structure->type, "VK_ACCELERATION_STRUCTURE_TYPE_"),
             humanBytes(structure->size));
  } else if (const auto* sampler = model.infoOf<api::CreateSampler>(object)) {
    about.kind = InspectedKind::Sampler;
    about.detail = text("{}, {}", plainName("VkFilter", sampler->magFilter, "VK_FILTER_"),
                        plainName("VkSamplerAddressMode", sampler->addressModeU, "VK_SAMPLER_ADDRESS_MODE_"));
  } else if (const auto* module = model.infoOf<api::CreateShaderModule>(object)) {
    about.kind = InspectedKind::Shader;
    about.detail = humanBytes(module->codeSize) + " of SPIR-V";
  } else {
    for (const model::ShaderStage& stage : model::stagesOf(model, {object}))
      if (about.detail.find(stage.word) == std::string::npos) append(about.detail, stage.word);
    if (found->type != VK_OBJECT_TYPE_PIPELINE && about.detail.empty()) return std::nullopt;
    about.kind = found->type == VK_OBJECT_TYPE_PIPELINE ? InspectedKind::Pipeline : InspectedKind::Shader;
  }
  return about;
}

Named lookUp(const model::Model& model, std::string_view name, std::optional<model::NodeIndex> at) {
  if (const std::optional<Named> found = findExactly(model, name, at)) return *found;
  const std::string bare = withPlainBlanks(name);
  if (const std::optional<Named> found = findExactly(model, bare, at)) return *found;
  // It fails too, and lists the resources and the slots that there are.
  resourceNamed(model, bare, at);
  fail(ErrorCode::InvalidParams, "there is no resource \"{}\"", bare);
}

}  // namespace vkscope::plugins::inspector::bound
