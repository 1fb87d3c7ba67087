#include "replay/engine/lacks.h"

#include <algorithm>

#include "replay/engine/creation.h"

namespace vkscope::engine {
namespace {

class Lacks {
 public:
  Lacks(const Offer& offer, const Needs& needs) : offer_(offer), needs_(needs) {}

  // It is enough to name what the program used, and for a version the extension that would do too.
  void checkChoice(const std::vector<std::string>& abilities, const std::string& user) {
    if (std::ranges::any_of(abilities, [&](const std::string& each) { return offer_.enables(each); })) return;
    const auto used = std::ranges::find_if(abilities, [&](const std::string& each) { return needs_.had(each); });
    const auto named = used == abilities.end() ? abilities.begin() : used;
    const bool orNext = named->starts_with(kVersionPrefix) && named + 1 != abilities.end();
    add(text("lacks {}{}", describe(*named), orNext ? " or " + describe(named[1]) : ""), user);
  }

  void checkLimit(const std::string& name, const Needs::Bound& bound) {
    const auto offered = offer_.limits.find(name);
    if (offered != offer_.limits.end() && !Needs::allows(name, offered->second, bound.value))
      found.push_back(text("has a {} of {}, and {} needs {}{}", name, offered->second, bound.user, bound.value,
                           name.starts_with("min") ? " or less" : ""));
  }

  void checkImage(const VkImageCreateInfo& info, const std::string& user) {
    const std::optional<VkImageFormatProperties> most = offer_.imageProperties(info);
    const std::string format = api::valueName("VkFormat", info.format);
    if (!most) {
      return addUnlessUnknown(info.format, user,
                              text("lacks {} in a {}D image with {}", format, info.imageType + 1,
                                   api::valueName("VkImageUsageFlags", info.usage) +
                                       (info.flags ? " and " + api::valueName("VkImageCreateFlags", info.flags) : "")));
    }
    if (!(most->sampleCounts & info.samples))
      add(text("lacks {} with {} samples", format, static_cast<uint32_t>(info.samples)), user);
    const auto within = [&](uint32_t wanted, uint32_t allowed, const char* what) {
      if (wanted > allowed) add(text("lacks images of {} with more than {} {}", format, allowed, what), user);
    };
    within(info.extent.width, most->maxExtent.width, "columns");
    within(info.extent.height, most->maxExtent.height, "rows");
    within(info.extent.depth, most->maxExtent.depth, "slices");
    within(info.mipLevels, most->maxMipLevels, "mip levels");
    within(info.arrayLayers, most->maxArrayLayers, "layers");
  }

  void checkFormat(const Needs::FormatUse& use, const std::string& user) {
    const VkFormatProperties has = offer_.formatProperties(use.format);
    if ((has.optimalTilingFeatures | has.bufferFeatures | (use.linear ? has.linearTilingFeatures : 0)) & use.feature)
      return;
    addUnlessUnknown(use.format, user,
                     text("lacks {} for {}", api::valueName("VkFormatFeatureFlags", use.feature),
                          api::valueName("VkFormat", use.format)));
  }

  std::vector<std::string> found;

 private:
  static std::string describe(const std::string& ability) {
    if (ability.starts_with(kVersionPrefix)) return "Vulkan 1." + ability.substr(ability.rfind('_') + 1);
    if (ability.starts_with(kPropertyPrefix)) return "the property " + ability.substr(kPropertyPrefix.size());
    return ability.starts_with("VK_") ? ability : "the feature " + ability;
  }

  void add(const std::string& lack, const std::string& user) {
    if (said_.insert(lack).second) found.push_back(text("{}, which {} needs", lack, user));
  }

  // A format that the device does not know at all is named once, whatever its uses.
  void addUnlessUnknown(VkFormat format, const std::string& user, const std::string& lack) {
    const VkFormatProperties has = offer_.formatProperties(format);
    const bool known = has.optimalTilingFeatures | has.linearTilingFeatures | has.bufferFeatures;
    add(known ? lack : "lacks the format " + api::valueName("VkFormat", format), user);
  }

  const Offer& offer_;
  const Needs& needs_;
  std::set<std::string> said_;
};

}  // namespace

std::vector<std::string> lacksOf(const Offer& offer, const Needs& needs, const model::Model& model) {
  Lacks lacks(offer, needs);
  for (const auto& [abilities, user] : needs.choices) lacks.checkChoice(abilities, user);
  for (const api::Id image : needs.images) {
    api::Translator keep;
    api::RecordCopy creation(model.find(image)->creation, keep);
    adaptCreation(creation, offer);
    lacks.checkImage(*creation.as<api::CreateImage>().pCreateInfo, model.nameOf(image));
  }
  for (const auto& [use, user] : needs.formats) lacks.checkFormat(use, user);
  for (const auto& [name, bound] : needs.bounds) lacks.checkLimit(name, bound);
  return std::move(lacks.found);
}

}  // namespace vkscope::engine
