#include "plugins/inspector/objects/named.h"
#include "plugins/inspector/objects/objects.h"
#include "plugins/sdk/pictures.h"
#include "replay/api/structures.h"
#include "replay/engine/sampler_task.h"
#include "replay/engine/task.h"
#include "replay/image/picture.h"

namespace vkscope::plugins::inspector {
namespace {

struct Panel {
  const char* title;
  const char* description;
};
constexpr std::array<Panel, 4> kPanels{{
    {"Addressing", "Coordinates from −1 to 2. The texture is the middle ninth."},
    {"Magnification", "The middle 16 × 16 texels."},
    {"Mips", "Levels of detail from −1 to 7. Mip 1 is yellow, then orange, red, purple, blue and teal."},
    {"Anisotropy", "A floor. With more anisotropy, the first mips reach farther."},
}};

bool hasIntegerBorder(const VkSamplerCreateInfo& info) {
  return info.borderColor == VK_BORDER_COLOR_INT_TRANSPARENT_BLACK ||
         info.borderColor == VK_BORDER_COLOR_INT_OPAQUE_BLACK || info.borderColor == VK_BORDER_COLOR_INT_OPAQUE_WHITE ||
         info.borderColor == VK_BORDER_COLOR_INT_CUSTOM_EXT;
}

std::vector<std::string> notesOn(const VkSamplerCreateInfo& info) {
  std::vector<std::string> notes;
  if (info.compareEnable)
    notes.emplace_back("It compares, so the pattern is depths of 0.25 and 0.75 against 0.5. White has passed.");
  if (info.unnormalizedCoordinates)
    notes.emplace_back("Its coordinates count texels, so it has no mips or anisotropy.");
  const auto* custom = api::findChained<VkSamplerCustomBorderColorCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
  const bool forOtherFormat = custom && custom->format != VK_FORMAT_UNDEFINED &&
                              custom->format != (info.compareEnable ? VK_FORMAT_D16_UNORM : VK_FORMAT_R8G8B8A8_UNORM);
  const bool reachesBorder = info.addressModeU == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER ||
                             info.addressModeV == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
  if (reachesBorder && (hasIntegerBorder(info) || forOtherFormat))
    notes.emplace_back("Its border colour is for another format than the pattern's, so the border here is undefined.");
  return notes;
}

}  // namespace

protocol::SamplerPattern getSamplerPattern(Context& context, const protocol::GetSamplerPatternParams& params) {
  const Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const state::Object sampler = objectNamed(model, params.sampler, "sampler", {VK_OBJECT_TYPE_SAMPLER});
  const VkSamplerCreateInfo& info = *sampler.creation.as<api::CreateSampler>().pCreateInfo;
  const std::string name = model.nameOf(sampler.id);
  if (api::findChained<void>(info.pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO))
    fail(ErrorCode::Unsupported, "{} converts Y′CbCr, so it can sample only images of its own format", name);
  if (info.flags & VK_SAMPLER_CREATE_SUBSAMPLED_BIT_EXT)
    fail(ErrorCode::Unsupported, "{} can sample only subsampled images", name);
  if (std::ranges::count(model.devices(), api::firstHandleOf(sampler.creation), &model::CapturedDevice::id) == 0)
    fail(ErrorCode::Unsupported, "{} belongs to a device that does no work in the trace", name);

  constexpr uint32_t kSide = engine::SamplerTask::kSide;
  constexpr size_t kPanelBytes = size_t{kSide} * kSide * 4;
  const Bytes drawn = engine::runTask(*session.worker(), engine::SamplerTask{sampler.id}, context.beginLongWork());
  protocol::SamplerPattern pattern{.notes = notesOn(info)};
  for (size_t i = 0; i < (info.unnormalizedCoordinates ? 2 : kPanels.size()); ++i) {
    const ByteSpan rgba = ByteSpan(drawn).subspan(i * kPanelBytes, kPanelBytes);
    pattern.panels.push_back(
        {kPanels[i].title, kPanels[i].description, describePicture({kSide, kSide, {rgba.begin(), rgba.end()}})});
  }
  return pattern;
}

}  // namespace vkscope::plugins::inspector
