// Base64 as in RFC 4648, with padding.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vkscope::protocol {

std::string toBase64(std::span<const uint8_t> bytes);
// Nothing when the text is not base64.
std::optional<std::vector<uint8_t>> fromBase64(std::string_view text);

}  // namespace vkscope::protocol
