// Changes the SPIR-V in a creation call before a driver sees it.
#pragma once

#include <list>

#include "replay/engine/address_table.h"

namespace vkscope::engine {

// Strips what is non-semantic, and translates device addresses. The copy then points into the result.
[[nodiscard]] std::list<spirv::Words> rewriteShaders(api::RecordCopy& creation, AddressTable& addresses);

}  // namespace vkscope::engine
