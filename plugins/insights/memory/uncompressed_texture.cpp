#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/memory/duplicates.h"

namespace vkscope::plugins::insights {
namespace {

using model::PlacedAccess;
using state::Use;

constexpr uint64_t kLeastTexels = uint64_t{512} * 512;
constexpr VkImageUsageFlags kRenderedUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT;

// Fewer channels are as a rule glyphs, masks or a video's planes, and wider ones are data.
bool holdsColors(const api::Format* format) {
  return format && format->components.size() >= 3 && format->planes.empty() && format->blockExtent.width == 1 &&
         std::ranges::all_of(format->components, [](const api::Component& each) {
           return each.bits == 8 && (each.numeric == api::Numeric::Unorm || each.numeric == api::Numeric::Srgb);
         });
}

// In BC7, ETC2 or ASTC 4x4, which all have 16 bytes for 4 by 4 texels.
uint64_t compressedSizeOf(const VkImageCreateInfo& image) {
  const state::Subresources parts(image);
  uint64_t bytes = 0;
  for (uint32_t mip = 0; mip < image.mipLevels; ++mip) {
    const VkExtent3D extent = parts.extentOf({VK_IMAGE_ASPECT_COLOR_BIT, mip});
    bytes += alignUp(extent.width, 4) * alignUp(extent.height, 4) * image.arrayLayers;
  }
  return bytes;
}

// Neither an atlas that is filled piece by piece, nor a copy of what was rendered, nor the input of a computation.
bool isUsedAsAsset(const Model& model, const PlacedAccess& access) {
  if (access.how.use != Use::Transfer)
    return access.how.use == Use::Sampled || access.how.use == Use::Restore || access.how.use == Use::Layout;
  if (!access.writes()) return true;
  const api::CallId call = model.tree()[access.position.node].call.call;
  const bool uploads = call == api::CallId::CmdCopyBufferToImage || call == api::CallId::CmdCopyBufferToImage2;
  return access.range.baseMipLevel > 0 || (uploads && access.how.whole);
}

bool isDrawnWith(const PlacedAccess& access) {
  return access.how.use == Use::Sampled && (access.how.stages & ~VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT);
}

void checkUncompressedTexture(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  const Model& model = analysis.model();
  const Holdings& holdings = analysis.derived<Holdings>();
  HeldFindings held(model);
  for (const model::Lifetime& lifetime : holdings.lifetimes().resources) {
    const model::Resident& resident = *lifetime.resident;
    const VkImageCreateInfo* image = resident.resource->image;
    if (!image || image->imageType != VK_IMAGE_TYPE_2D || image->samples != VK_SAMPLE_COUNT_1_BIT ||
        uint64_t{image->extent.width} * image->extent.height * image->arrayLayers < kLeastTexels)
      continue;
    const api::Format* format = api::findFormat(image->format);
    const uint64_t compressed = holdsColors(format) ? compressedSizeOf(*image) : resident.bytes;
    if (compressed >= resident.bytes || resident.external || resident.cpuAccess == model::CpuAccess::Written) continue;
    const std::span<const PlacedAccess> accesses = holdings.accessesOf(resident);
    if (!holdings.isReadOnly(resident) || std::ranges::none_of(accesses, isDrawnWith) ||
        !std::ranges::all_of(accesses, [&](const PlacedAccess& each) { return isUsedAsAsset(model, each); }))
      continue;

    // One that is uploaded in the trace may be a video's frame, until later frames are seen to keep it.
    const bool wholeLife = holdings.seesWholeLife(resident.existence);
    const bool uploaded = std::ranges::any_of(lifetime.uses, &model::Lifetime::Use::writes);
    const bool loadedAtStart = resident.existence.from != kRoot && lifetime.exists &&
                               holdings.lifetimes().passes[lifetime.exists->first].frame == 1;
    if (uploaded && !loadedAtStart && holdings.roundsOf(lifetime).size() < 3) continue;
    if (!uploaded && (image->usage & kRenderedUsage)) continue;
    // A copy's bytes are saved by not having it.
    if (analysis.derived<Duplicates>().originals.contains(resident.resource->id)) continue;

    // The message gives the size and the format itself.
    const Id id = resident.resource->id;
    const std::string name = model.debugName(id).empty() ? model.idText(id) : mention(model, id);
    held.add(resident, {.node = holdings.firstNodeOf(lifetime),
                        .message = text(
                            "{} is only sampled, and takes {} as {} by {} texels of {}. Compressed, it would take {}.",
                            name, humanBytes(resident.bytes), image->extent.width, image->extent.height, format->name,
                            humanBytes(compressed)),
                        .savedBytes = resident.bytes - compressed,
                        .estimated = true,
                        .assumesRepeat = !wholeLife});
  }
  held.moveTo(findings);
}

}  // namespace

extern const Rule kUncompressedTexture{
    .id = "uncompressed-texture",
    .category = Category::Memory,
    .severity = Severity::Note,
    .problem =
        "A colour texture with 8 bits a channel, and as many texels as 512 by 512 or more, is uploaded once and then "
        "only sampled by draws.",
    .advice =
        "Store it as BC7, or as ASTC or ETC2 on phones, if it can bear a small loss. Text, pixel art and tables of "
        "numbers often cannot.",
    .check = checkUncompressedTexture,
};

}  // namespace vkscope::plugins::insights
