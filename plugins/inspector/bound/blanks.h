// The blanks in what users paste, which include those of Unicode that web pages and editors put in.
#pragma once

#include <string>
#include <string_view>

namespace vkscope::plugins::inspector::bound {

// The bytes of the blank that the text begins with; zero when it begins with none.
size_t blankAt(std::string_view typed);

// With no blanks at its ends, and a space for each of the others.
std::string withPlainBlanks(std::string_view typed);

}  // namespace vkscope::plugins::inspector::bound
