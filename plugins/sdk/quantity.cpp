#include "plugins/sdk/quantity.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "plugins/sdk/terms.h"
#include "replay/base/text.h"

namespace vkscope::plugins {
namespace {

constexpr size_t kNowhere = std::string::npos;

struct TypedUnit {
  Dimension dimension;
  std::string_view name;  // In lower case.
  double scale;
  bool large = false;  // A budget in it is as likely to have three decimals as to be in the thousands.
};

constexpr auto kTypedUnits = std::to_array<TypedUnit>({
    {Dimension::Count, "", 1},
    {Dimension::Count, "k", 1e3, true},
    {Dimension::Bytes, "b", 1},
    {Dimension::Bytes, "bytes", 1},
    {Dimension::Bytes, "kib", 0x1p10},
    {Dimension::Bytes, "mib", 0x1p20},
    {Dimension::Bytes, "gib", 0x1p30, true},
    {Dimension::Bytes, "tib", 0x1p40, true},
    {Dimension::Bytes, "k", 0x1p10},
    {Dimension::Bytes, "m", 0x1p20},
    {Dimension::Bytes, "g", 0x1p30, true},
    {Dimension::Bytes, "t", 0x1p40, true},
    {Dimension::Bytes, "kb", 1e3},
    {Dimension::Bytes, "mb", 1e6},
    {Dimension::Bytes, "gb", 1e9, true},
    {Dimension::Bytes, "tb", 1e12, true},
    {Dimension::Nanoseconds, "ns", 1},
    {Dimension::Nanoseconds, "us", 1e3},
    {Dimension::Nanoseconds, "\u00b5s", 1e3},
    {Dimension::Nanoseconds, "\u03bcs", 1e3},
    {Dimension::Nanoseconds, "ms", 1e6, true},
    {Dimension::Nanoseconds, "s", 1e9, true},
});

std::string_view exampleOf(Dimension dimension) {
  if (dimension == Dimension::Count) return R"(500 or "10,000")";
  return dimension == Dimension::Bytes ? R"("256 MiB" (the units are B, KiB, MiB, GiB, kB, MB and GB))"
                                       : R"("16.6 ms" (the units are ns, us, ms and s))";
}

std::optional<double> plainNumber(const std::string& digits) {
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || !(number >= 0)) return std::nullopt;
  return number;
}

// Separators may stand only between groups of three digits, before the point.
std::optional<double> groupedNumber(std::string digits) {
  const auto separates = [](char letter) { return std::string_view(",_' ").find(letter) != kNowhere; };
  const size_t whole = std::min(digits.find('.'), digits.size());
  if (std::ranges::any_of(digits, separates))
    for (size_t at = 0; at < digits.size(); ++at)
      if (separates(digits[at]) != (at > 0 && at < whole && (whole - at) % 4 == 0)) return std::nullopt;
  std::erase_if(digits, separates);
  return plainNumber(digits);
}

}  // namespace

std::string trimmed(std::string_view typed) {
  std::string words(typed);
  for (const std::string_view space : {"\t", "\u00a0", "\u2009", "\u202f"})
    for (size_t at = 0; (at = words.find(space, at)) != kNowhere;) words.replace(at, space.size(), " ");
  words.erase(words.find_last_not_of(' ') + 1);
  return words.erase(0, words.find_first_not_of(' '));
}

Quantity readQuantity(std::string_view typed, Dimension dimension) {
  const auto refuse = [&](std::string_view why) {
    return Quantity{.problem = text("{}; write it like {}", why, exampleOf(dimension))};
  };
  const std::string words = fold(trimmed(typed));
  // JSON lets a number have an exponent.
  const bool bare = words.find_first_not_of("0123456789.e+-") == kNowhere;
  const size_t split = bare ? words.size() : std::min(words.find_first_not_of("0123456789.,_' "), words.size());
  std::string digits = trimmed(words.substr(0, split));
  const std::string name = words.substr(split);
  if (words.starts_with('-')) return refuse("is negative");
  if (digits.empty()) return refuse("is not a number");
  if (words == "0") return {};  // It is the same in any unit.

  const auto* const unit = std::ranges::find_if(
      kTypedUnits, [&](const TypedUnit& each) { return each.dimension == dimension && each.name == name; });
  if (unit == kTypedUnits.end()) {
    if (name.empty()) return refuse("has no unit");
    return refuse(dimension == Dimension::Count ? "is not a whole number" : "has an unknown unit");
  }

  const bool indivisible = unit->scale == 1;
  if (const size_t comma = digits.find(','); std::ranges::count(digits, ',') == 1 && digits.find('.') == kNowhere) {
    const bool thousands = digits.size() - comma == 4 && !digits.starts_with('0');
    if (thousands && unit->large) return refuse("has a comma that could mark thousands or decimals");
    if (!thousands && !indivisible) digits[comma] = '.';
  }
  const std::optional<double> number = groupedNumber(digits);
  if (!number) return refuse("is not a number");
  if (indivisible && *number != std::trunc(*number)) return refuse("is not a whole number");
  if (indivisible && digits.ends_with(".000")) return refuse("has a point that could mark thousands or decimals");
  const double value = std::round(*number * unit->scale);
  if (value >= 0x1p63) return refuse("is too large");
  return {.value = static_cast<uint64_t>(value)};
}

}  // namespace vkscope::plugins
