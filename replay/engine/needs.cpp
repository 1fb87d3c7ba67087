#include "replay/engine/needs.h"

#include <strings.h>

#include <algorithm>
#include <bit>

namespace vkscope::engine {

std::vector<std::string> Needs::hadLike(const std::string& letters) const {
  std::vector<std::string> found;
  for (const std::string& name : had_)
    if (strcasecmp(name.c_str(), letters.c_str()) == 0) found.push_back(name);
  return found;
}

bool Needs::allows(std::string_view limit, double offered, double bound) {
  return limit.starts_with("min") ? offered <= bound : offered >= bound;
}

void Needs::anyOf(const std::vector<std::string>& abilities) {
  if (std::ranges::any_of(abilities, [&](const std::string& each) { return had(each); }))
    choices.try_emplace(abilities, user);
}

void Needs::limit(const std::string& name, double bound) {
  if (const auto own = hadLimits_.find(name); own != hadLimits_.end() && !allows(name, own->second, bound)) return;
  const auto [place, isNew] = bounds.try_emplace(name);
  if (isNew || !allows(name, place->second.value, bound)) place->second = {bound, std::string(user)};
}

void Needs::alignment(const std::string& name, uint64_t offset) {
  if (offset) limit(name, static_cast<double>(uint64_t{1} << std::countr_zero(offset)));
}

void Needs::format(const FormatUse& use) {
  if (use.format != VK_FORMAT_UNDEFINED) formats.try_emplace(use, user);
}

}  // namespace vkscope::engine
