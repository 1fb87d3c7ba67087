// Serving over HTTP, which `vkscope view` and `vkscope serve --http` share.
#pragma once

#include "backend/cli/grammar.h"

namespace vkscope::cli {

struct HttpOptions {
  uint16_t port = 0;
  bool noBrowser = false;
};

Argument& addPort(Syntax& command, HttpOptions& wanted);
int serveHttp(const HttpOptions& wanted);

}  // namespace vkscope::cli
