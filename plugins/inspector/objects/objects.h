// The methods that show pipelines, samplers and shaders.
#pragma once

#include "plugins/sdk/context.h"
#include "protocol/parts/pipeline_objects.h"

namespace vkscope::plugins::inspector {

protocol::PropertyList getProperties(Session& session, const protocol::GetPropertiesParams& params);
protocol::SamplerPattern getSamplerPattern(Context& context, const protocol::GetSamplerPatternParams& params);
protocol::ShaderCode getShaderCode(Context& context, const protocol::GetShaderCodeParams& params);

}  // namespace vkscope::plugins::inspector
