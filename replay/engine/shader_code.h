// Changes the SPIR-V in a creation call before a driver sees it.
#pragma once

#include <list>

#include "replay/engine/address_table.h"

namespace vkscope::engine {

// A probe's change to a module, which still has its debug information and the capture's addresses. The id is that of
// the module, pipeline or shader object that is being created.
using Rewrite = std::function<void(spirv::Module&, api::Id)>;

// Applies the probe, if there is one, strips what is non-semantic, and translates device addresses. The copy then
// points into the result.
[[nodiscard]] std::list<spirv::Words> rewriteShaders(api::RecordCopy& creation, AddressTable& addresses,
                                                     const std::function<void(spirv::Module&)>& probe);

inline bool runsShaders(api::CallId call) {
  const api::Role role = api::callOf(call).role;
  return role == api::Role::Draw || role == api::Role::Dispatch;
}

}  // namespace vkscope::engine
