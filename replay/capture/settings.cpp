#include "replay/capture/settings.h"

#include <charconv>

#include "replay/base/error.h"

namespace vkscope::capture {
namespace {

// Far more frames and submits than any run has, and few enough for the trace's 32-bit numbers.
constexpr uint64_t kLargest = UINT32_MAX - 1;

std::optional<uint64_t> numberOf(std::string_view digits) {
  while (digits.starts_with(' ')) digits.remove_prefix(1);
  while (digits.ends_with(' ')) digits.remove_suffix(1);
  uint64_t number = 0;
  const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (problem != std::errc() || end != digits.data() + digits.size() || number > kLargest) return std::nullopt;
  return number;
}

std::string describeSpan(const Span& span, std::string_view noun) {
  return span.first == span.last ? text("{} {}", noun, span.first) : text("{}s {}-{}", noun, span.first, span.last);
}

}  // namespace

Span parseSpan(std::string_view value, std::string_view what) {
  const size_t dash = value.find('-');
  const std::optional<uint64_t> first = numberOf(value.substr(0, dash));
  const std::optional<uint64_t> last = dash == std::string_view::npos ? first : numberOf(value.substr(dash + 1));
  if (!first || !last)
    fail(ErrorCode::InvalidParams, "{} takes a number or a range such as 20-22, not \"{}\"", what, value);
  if (*first == 0) fail(ErrorCode::InvalidParams, "{} counts from 1, so \"{}\" cannot start at 0", what, value);
  if (*last < *first)
    fail(ErrorCode::InvalidParams, "{} {} ends before it starts; did you mean {}-{}?", what, value, *last, *first);
  return {*first, *last};
}

std::string traceName(const std::string& output, std::optional<int> process, uint64_t number) {
  // Not any extension, or the id of a process could be taken for one.
  const size_t stem = output.size() - (output.ends_with(".vkscope") ? sizeof ".vkscope" - 1 : 0);
  return text("{}{}{}{}", output.substr(0, stem), process ? text(".{}", *process) : "",
              number > 1 ? text("-{}", number) : "", output.substr(stem));
}

std::string Scope::describe() const {
  if (frames) return describeSpan(*frames, "frame");
  if (submits) return describeSpan(*submits, "submit");
  if (wait) return "the work that the program marked";
  return label ? text("the queue label \"{}\"", *label) : "the whole run";
}

}  // namespace vkscope::capture
