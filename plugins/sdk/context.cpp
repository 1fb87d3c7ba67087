#include "plugins/sdk/context.h"

#include "plugins/sdk/methods.h"

namespace vkscope::plugins {

Session& Context::session(const std::optional<std::string>& id) {
  for (const std::shared_ptr<Session>& session : used_)
    if (!id || session->id() == *id) return *session;
  return *used_.emplace_back(sessions_.find(id));
}

const Monitor& Context::beginLongWork() {
  if (!std::exchange(long_, true)) caller_.longWorkBegins();
  return caller_.monitor;
}

const std::any& Context::handlerOf(std::string_view method) const {
  const Methods::Entry* entry = methods_.find(method);
  if (!entry) fail(ErrorCode::Unsupported, "this build has no plugin that gives {}", method);
  return entry->typed;
}

}  // namespace vkscope::plugins
