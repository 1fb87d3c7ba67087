// The image or the buffer that a command's words name, and the part of it. Its source file has `print` and `fetch`.
#pragma once

#include "backend/debug/debugger.h"
#include "protocol/parts/shader_origin.h"

namespace vkscope::debug {

// A command stands for its first attachment or output, and the root for the last picture that the program made.
BrowseItem contentsOf(Debugger& debugger, const Words& words, BrowseItem item);
std::string nameOf(const BrowseItem& item);

template <class Params>
Params imageParams(const Words& words, const BrowseItem& item) {
  const protocol::Inspected part = item.part.value_or(protocol::Inspected{});
  const auto either = [](const auto& first, const auto& second) { return first ? first : second; };
  Params params;
  params.resource = item.resource.value_or("");
  params.at = item.node;
  params.mip = either(words.index("--mip"), part.mip);
  params.layer = either(words.index("--layer"), part.layer);
  params.aspect = either(words.text("--aspect"), part.aspect);
  params.slice = either(words.index("--slice"), part.slice);
  params.sample = words.index("--sample");
  return params;
}

// The place of a subject's pixel or element, for `value/origin`.
protocol::ValuePlace placeOf(Debugger& debugger, const Words& words, const Subject& subject);
// A pixel at which a fragment of the draw passed every test, as near as may be to the middle of them all.
std::optional<std::vector<uint32_t>> pixelOfDraw(Debugger& debugger, const std::string& node);
// The place and the options that name the same contents in a command that is suggested.
std::string sameView(const Words& words, const Subject& subject, const std::string& position);
// Fails on any of the options that the next function adds, but for --sample.
void forbidViewOptions(const Words& words, std::string_view what);
// The options that choose a part of an image, and how to read a buffer, after a command's own.
std::vector<Option> withViewOptions(std::vector<Option> own);

}  // namespace vkscope::debug
