#include "plugins/inspector/objects/objects.h"

#include "plugins/inspector/inspector.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins::inspector {

void addObjectMethods(Methods& methods) {
  methods.add<protocol::GetProperties>(getProperties);
  methods.add<protocol::GetSamplerPattern>(getSamplerPattern);
  methods.add<protocol::GetShaderCode>(getShaderCode);
}

}  // namespace vkscope::plugins::inspector
