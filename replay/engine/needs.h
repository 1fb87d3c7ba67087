// What the captured work really asks of a device, which is often far less than the program enabled.
#pragma once

#include "replay/engine/offer.h"

namespace vkscope::engine {

// Each need keeps the name of the first object or command that has it. The program ran, so what it had not enabled, or
// what is beyond its own device's limits, is no need of the trace's. A rule may therefore err towards asking.
class Needs {
 public:
  struct Bound {
    double value = 0;
    std::string user;
  };
  struct FormatUse {
    VkFormat format = VK_FORMAT_UNDEFINED;
    VkFormatFeatureFlags feature = 0;
    bool linear = false;  // Of an image that the program made with linear tiling.

    auto operator<=>(const FormatUse&) const = default;
  };

  explicit Needs(const model::CapturedDevice& captured) : had_(enabledBy(captured)), hadLimits_(limitsOf(captured)) {}

  bool had(std::string_view ability) const { return ability.starts_with(kPropertyPrefix) || had_.contains(ability); }
  // The features that it had with these letters, in whichever case.
  std::vector<std::string> hadLike(const std::string& letters) const;
  // A limit named "min..." must be no more than its bound, and any other no less.
  static bool allows(std::string_view limit, double offered, double bound);

  void anyOf(const std::vector<std::string>& abilities);
  void limit(const std::string& name, double bound);
  void alignment(const std::string& name, uint64_t offset);
  void format(const FormatUse& use);

  std::string_view user;  // Of the needs that are added next.
  std::map<std::vector<std::string>, std::string> choices;
  std::map<std::string, Bound> bounds;
  std::map<FormatUse, std::string> formats;
  std::vector<api::Id> images;

 private:
  Abilities had_;
  Limits hadLimits_;
};

}  // namespace vkscope::engine
