// Keeps out other users of the machine, who lack the token, and web pages, which have a foreign Host or Origin.
#pragma once

#include <optional>
#include <string>

namespace vkscope::http {

// No other interface is ever listened on.
inline constexpr const char* kLoopback = "127.0.0.1";

class Guard {
 public:
  // Draws a new token and a new nonce.
  Guard();

  // "/TOKEN", with which every path begins.
  const std::string& root() const { return root_; }
  // For the pages' content security policy. Plugins' web views learn it, so it tells nothing of the token.
  const std::string& nonce() const { return nonce_; }
  // Why a request is refused, in words for the person who sent it; nothing when it may go on.
  std::optional<std::string> refusal(const std::string& path, const std::string& host,
                                     const std::optional<std::string>& origin) const;

 private:
  bool hasToken(const std::string& path) const;

  std::string root_;
  std::string nonce_;
};

}  // namespace vkscope::http
