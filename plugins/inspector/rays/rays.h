// The methods that show acceleration structures and shader binding tables.
#pragma once

#include "plugins/sdk/context.h"
#include "protocol/parts/pipeline_objects.h"

namespace vkscope::plugins::inspector::rays {

protocol::StructureOutline getOutline(Context& context, const protocol::GetStructureOutlineParams& params);
protocol::StructurePrimitives getPrimitives(Context& context, const protocol::GetStructurePrimitivesParams& params);
protocol::ShaderTable getShaderTable(Context& context, const protocol::GetShaderTableParams& params);

}  // namespace vkscope::plugins::inspector::rays
