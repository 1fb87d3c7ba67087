#include "backend/http/guard.h"

#include <unistd.h>

#include <array>

#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::http {

Guard::Guard() {
  std::array<uint64_t, 4> token{};
  if (getentropy(token.data(), sizeof token) != 0) fail(ErrorCode::Io, "cannot draw a token: {}", systemReason());
  root_ = text("/{:016x}{:016x}", token[0], token[1]);
  nonce_ = text("{:016x}{:016x}", token[2], token[3]);
}

std::optional<std::string> Guard::refusal(const std::string& path, const std::string& host,
                                          const std::optional<std::string>& origin) const {
  // Any port will do, since a tunnel may have another at its near end. It is the name that DNS rebinding cannot forge.
  const std::string name = host.substr(0, host.rfind(':'));
  if (name != kLoopback && name != "localhost") return text("The Host must be {} or localhost.", kLoopback);
  if (origin && *origin != "http://" + host) return "Pages of another Origin may not call vkscope.";
  if (!hasToken(path)) return "This address lacks the token of this run. Use the whole address that vkscope printed.";
  return std::nullopt;
}

// It takes as long wherever the first difference is.
bool Guard::hasToken(const std::string& path) const {
  if (path.size() < root_.size()) return false;
  int difference = 0;
  for (size_t i = 0; i < root_.size(); ++i) difference |= path[i] ^ root_[i];
  return difference == 0 && (path.size() == root_.size() || path[root_.size()] == '/');
}

}  // namespace vkscope::http
