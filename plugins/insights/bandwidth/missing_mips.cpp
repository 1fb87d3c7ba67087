#include <algorithm>

#include "plugins/insights/bandwidth/draw_states.h"
#include "plugins/insights/bandwidth/image_descriptors.h"
#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/render_passes.h"
#include "plugins/insights/device.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/minification_probe.h"
#include "replay/spirv/sample_sites.h"

namespace vkscope::plugins::insights {
namespace {

// A smaller texture stays in the cache.
constexpr uint32_t kSmallestSide = 256;
// Any surface has some minified samples, at its silhouette or its seams.
constexpr uint64_t kLeastPercent = 25;

using spirv::kMinifiedRatio;
using Binding = spirv::SetAndBinding;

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
    const spirv::ControlFlow flow(*module);
    const std::optional<size_t> entry = model::entryOf(stage, flow);
    if (!entry) continue;
    const spirv::SampleSites sites(*module, flow, *entry);
    for (const auto& [binding, places] : sites.implicit) sampled.insert(binding);
  }
  return sampled;
}

struct Sampling {
  NodeIndex first = kRoot;
  VkExtent2D largestArea{};
};

class MipJudge {
 public:
  explicit MipJudge(const Analysis& analysis) : analysis_(analysis) {}

  // Of a candidate. Nothing unless only opaque draws sample it, since atlases are blended.
  std::optional<Sampling> samplingOf(Id image) {
    Sampling sampling;
    for (const model::PlacedAccess& access : accessesOf(analysis_, image)) {
      if (access.how.use != state::Use::Sampled) continue;
      const PassInstance* pass = analysis_.derived<RenderPasses>().at(access.position);
      if (access.how.unproven || !pass || !isOpaqueSample(*pass, access)) return std::nullopt;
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

// It is filled at most once, whole, and then only sampled. Atlases are filled piece by piece, and video again and
// again.
bool isReadOnly(const Analysis& analysis, Id image) {
  int uploads = 0;
  bool sampled = false;
  for (const model::PlacedAccess& access : accessesOf(analysis, image)) {
    const state::Use use = access.how.use;
    if (use == state::Use::Restore || use == state::Use::Layout) continue;
    if ((use == state::Use::Transfer || use == state::Use::Host) && access.how.whole && ++uploads == 1) continue;
    if (use != state::Use::Sampled) return false;
    sampled = true;
  }
  return sampled;
}

std::vector<Id> findCandidates(const Analysis& analysis) {
  std::vector<Id> images;
  for (const model::Resource& resource : analysis.model().resources())
    if (resource.image && looksLikePicture(*resource.image) && isPrivateImage(analysis, resource.id) &&
        isReadOnly(analysis, resource.id) && isFiltered(analysis, resource.id))
      images.push_back(resource.id);
  return images;
}

Finding findingAbout(const Model& model, Id image, NodeIndex draw, const std::string& evidence) {
  const VkExtent3D size = model.image(image)->extent;
  return {.node = draw,
          .resource = image,
          .message = text("{} is {}x{} with no mips, and {}", mention(model, image), size.width, size.height, evidence),
          .assumesRepeat = model.findResource(image)->destroyed == kRoot,
          .fold = Fold::LikeResources};
}

void guessFromSizes(const Model& model, MipJudge& judge, Id image, Findings& findings) {
  const std::optional<Sampling> sampling = judge.samplingOf(image);
  if (!sampling) return;
  const VkExtent3D size = model.image(image)->extent;
  const VkExtent2D area = sampling->largestArea;
  if (size.width / kMinifiedRatio < area.width || size.height / kMinifiedRatio < area.height) return;
  findings.add(findingAbout(model, image, sampling->first,
                            text("is filtered only into passes of at most {}x{}. It is minified unless the draws show "
                                 "only a small part of it.",
                                 area.width, area.height)));
}

void checkMissingMips(const Analysis& analysis, Findings& findings) {
  MipJudge judge(analysis);
  for (const Id image : findCandidates(analysis)) guessFromSizes(analysis.model(), judge, image, findings);
}

void checkMissingMipsOnDevice(const Analysis& analysis, Device& device, Findings& findings) {
  const std::vector<Id> candidates = findCandidates(analysis);
  if (candidates.empty()) return;
  MipJudge judge(analysis);
  const engine::PlanResult result = device.run({.minification = candidates});
  for (const engine::Minification& each : result.minification) {
    const uint64_t percent = each.samples ? each.minified * 100 / each.samples : 0;
    if (percent >= kLeastPercent) {
      findings.add(findingAbout(
          analysis.model(), each.image, each.draw,
          text("{}% of the samples counted ({} of {}) are minified by 2 levels or more.{}", percent,
               grouped(each.minified), grouped(each.samples),
               each.complete ? "" : " It is also read in ways that were not counted, such as at an explicit level.")));
    } else if (!each.complete) {
      guessFromSizes(analysis.model(), judge, each.image, findings);
    }
  }
}

}  // namespace

extern const Rule kMissingMips{
    .id = "missing-mips",
    .category = Category::Bandwidth,
    .severity = Severity::Note,
    .problem =
        "A colour texture with one mip level and a linear filter is minified, so it misses the cache and shimmers. A "
        "replay counts the samples that fragment shaders take at an implicit level of detail: at least a quarter span "
        "four texels or more to a pixel. With no replay, or where samples cannot be counted, sizes decide: it is at "
        "least four times as wide and as high as every pass that samples it. Render targets, tables, video, and "
        "atlases that are filled piece by piece are left out.",
    .advice = "Give it a mip chain and a sampler that may use it, or make it smaller.",
    .check = checkMissingMips,
    .checkOnDevice = checkMissingMipsOnDevice,
};

}  // namespace vkscope::plugins::insights
