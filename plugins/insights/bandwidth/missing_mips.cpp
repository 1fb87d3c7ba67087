#include <algorithm>

#include "plugins/insights/bandwidth/draw_states.h"
#include "plugins/insights/bandwidth/image_descriptors.h"
#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/render_passes.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins::insights {
namespace {

// A smaller texture stays in the cache.
constexpr uint32_t kSmallestSide = 256;
// At this many texels to a pixel each way, bilinear filtering skips half of the rows and columns.
constexpr uint32_t kLeastRatio = 4;

using Binding = std::pair<uint32_t, uint32_t>;

// Tables are thin, layered or 3D, and glyph atlases and video planes have one or two channels.
bool looksLikePicture(const VkImageCreateInfo& image) {
  const api::Format* format = api::findFormat(image.format);
  return image.imageType == VK_IMAGE_TYPE_2D && image.mipLevels == 1 && image.arrayLayers == 1 &&
         std::min(image.extent.width, image.extent.height) >= kSmallestSide && format && format->planes.empty() &&
         format->components.size() >= 3;
}

// The bindings whose mip level the fragment shader leaves to the GPU. Only those would gain from mips.
std::set<Binding> findImplicitlySampled(const Model& model, Id shader) {
  std::set<Binding> sampled;
  for (const model::ShaderStage& stage : model::stagesOf(model, {shader})) {
    const auto module = stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? spirv::Module::parse(stage.code) : std::nullopt;
    if (!module) continue;
    std::unordered_map<uint32_t, Binding> origins;
    for (const spirv::Instruction& each : module->declarations) {
      if (each.op == SpvOpDecorate && each[1] == SpvDecorationDescriptorSet) origins[each[0]].first = each[2];
      if (each.op == SpvOpDecorate && each[1] == SpvDecorationBinding) origins[each[0]].second = each[2];
    }
    for (const spirv::Instruction& each : module->functions) {
      const auto found = origins.find(each[2]);
      if (found == origins.end()) continue;
      const Binding origin = found->second;
      if (each.op == SpvOpImageSampleImplicitLod || each.op == SpvOpImageSampleProjImplicitLod) sampled.insert(origin);
      if (each.op == SpvOpLoad || each.op == SpvOpSampledImage || each.op == SpvOpCopyObject) origins[each[1]] = origin;
    }
  }
  return sampled;
}

struct Sampling {
  NodeIndex first = kRoot;
  VkExtent2D largestArea{};
};

class Judge {
 public:
  explicit Judge(const Analysis& analysis) : analysis_(analysis) {}

  // Nothing unless the image is filled at most once, whole, and then only sampled by opaque draws. Atlases are filled
  // piece by piece or blended, and video is filled again and again.
  std::optional<Sampling> samplingOf(Id image) {
    Sampling sampling;
    int uploads = 0;
    for (const model::PlacedAccess& access : accessesOf(analysis_, image)) {
      const state::Use use = access.how.use;
      if (use == state::Use::Restore || use == state::Use::Layout) continue;
      if ((use == state::Use::Transfer || use == state::Use::Host) && access.how.whole && ++uploads == 1) continue;
      const PassInstance* pass = analysis_.derived<RenderPasses>().at(access.position);
      if (use != state::Use::Sampled || access.how.unproven || !pass || !isOpaqueSample(*pass, access))
        return std::nullopt;
      if (sampling.first == kRoot) sampling.first = access.position.node;
      sampling.largestArea = {std::max(sampling.largestArea.width, pass->area.extent.width),
                              std::max(sampling.largestArea.height, pass->area.extent.height)};
    }
    return sampling.first == kRoot ? std::nullopt : std::optional(sampling);
  }

 private:
  bool isOpaqueSample(const PassInstance& pass, const model::PlacedAccess& access) {
    const DrawState draw = analysis_.derived<DrawStates>().at(access.position.node);
    if (!pass.subpasses[0].colors.empty() && (draw.blended & 1)) return false;
    const auto [known, isNew] = implicit_.try_emplace(draw.shader);
    if (isNew) known->second = findImplicitlySampled(analysis_.model(), draw.shader);
    return known->second.contains({access.how.set, access.how.binding});
  }

  const Analysis& analysis_;
  std::unordered_map<Id, std::set<Binding>> implicit_;
};

bool isFiltered(const Analysis& analysis, Id image) {
  const std::vector<const VkSamplerCreateInfo*> samplers = analysis.derived<ImageDescriptors>().samplersOf(image);
  return !samplers.empty() && std::ranges::all_of(samplers, [](const VkSamplerCreateInfo* sampler) {
    return sampler->minFilter == VK_FILTER_LINEAR && !sampler->unnormalizedCoordinates;
  });
}

void check(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  Judge judge(analysis);
  for (const model::Resource& resource : model.resources()) {
    if (!resource.image || !looksLikePicture(*resource.image) || !isPrivateImage(analysis, resource.id)) continue;
    const std::optional<Sampling> sampling = judge.samplingOf(resource.id);
    if (!sampling) continue;
    const VkExtent3D size = resource.image->extent;
    const VkExtent2D area = sampling->largestArea;
    if (size.width / kLeastRatio < area.width || size.height / kLeastRatio < area.height ||
        !isFiltered(analysis, resource.id))
      continue;
    findings.add({.node = sampling->first,
                  .resource = resource.id,
                  .message = text("{} is {}x{} with no mips, and is filtered only into passes of at most {}x{}. It is "
                                  "minified unless the draws show only a small part of it.",
                                  mention(model, resource.id), size.width, size.height, area.width, area.height),
                  .assumesRepeat = resource.destroyed == kRoot,
                  .fold = Fold::LikeResources});
  }
}

}  // namespace

extern const Rule kMissingMips{
    .id = "missing-mips",
    .category = Category::Bandwidth,
    .severity = Severity::Note,
    .problem =
        "A colour texture with one mip level is at least four times as wide and as high as every pass that samples it, "
        "with a linear filter and an implicit level of detail. Minified, it misses the cache and shimmers. Render "
        "targets, atlases, tables and video are left out. So is a texture that is minified only by distance or "
        "tiling, which sizes do not show.",
    .advice = "Give it a mip chain and a sampler that may use it, or make it smaller.",
    .check = check,
};

}  // namespace vkscope::plugins::insights
