// The wording of errors about a name that is not known.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vkscope::protocol {

// The valid word that was most likely meant. Empty when none is near.
std::string_view nearestWord(std::string_view word, std::span<const std::string_view> valid);

// The end of a sentence: `; did you mean "limit"?` when a valid word is near, else all the valid ones.
std::string suggestion(std::string_view word, std::span<const std::string_view> valid);

// `"a", "b", "c"`
std::string listed(std::span<const std::string_view> words);

// Cuts what a peer sent to a length that a message can quote.
std::string shortened(std::string_view text, size_t length = 60);

}  // namespace vkscope::protocol
