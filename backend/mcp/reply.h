// Makes a result small enough for an agent's context, and keeps what was cut so that it can be asked for.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace vkscope::mcp {

using Json = nlohmann::ordered_json;

// The most bytes of text in a reply, and of those the most that its data takes.
inline constexpr size_t kMaxReplyBytes = 12000;
inline constexpr size_t kMaxDataBytes = kMaxReplyBytes - 600;

// On one line. Characters that are invisible, or that command a terminal, are escaped.
std::string toText(const Json& value);

// The words of a text that has one space between each two.
std::vector<std::string> wordsOf(std::string_view words);

// Leaves a number, or those of an array, only the digits that tell one 32-bit float from another.
void shortenFloats(Json& value);

// Removes empty members and those at the paths in `unwanted`, and rounds times and shares. A path names members, as in
// "rows/basis", and passes through arrays.
void tidy(Json& result, const std::vector<std::string>& unwanted);

// How many of the first items fit in so many bytes.
size_t itemsWithin(const Json& items, size_t bytes);

// Safe from several threads.
class Cuts {
 public:
  // What does not fit gives way to `{"cut": COUNT, "cursor": N}`. True if anything did.
  bool fit(Json& value, size_t bytes);
  // Fails when there is no such cursor, or it has made way for newer ones.
  Json rest(uint64_t cursor) const;

 private:
  Json keep(const Json& rest, size_t count);
  void fitText(Json& value, size_t bytes);
  void fitItems(Json& items, size_t bytes);
  void fitMembers(Json& object, size_t bytes);

  mutable std::mutex mutex_;
  std::map<uint64_t, std::string> kept_;
  uint64_t lastCursor_ = 0;
  size_t keptBytes_ = 0;
};

}  // namespace vkscope::mcp
