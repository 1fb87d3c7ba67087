#include "plugins/inspector/rays/rays.h"

#include "plugins/inspector/inspector.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins::inspector {

void addRayMethods(Methods& methods) {
  methods.add<protocol::GetStructureOutline>(rays::getOutline);
  methods.add<protocol::GetStructurePrimitives>(rays::getPrimitives);
  methods.add<protocol::GetShaderTable>(rays::getShaderTable);
}

}  // namespace vkscope::plugins::inspector
