// Translates between places as a command's shaders see them, through descriptors and addresses, and those of resources.
#pragma once

#include "plugins/shaders/origin/inquiry.h"
#include "replay/model/command_state.h"

namespace vkscope::plugins::shaders {

class BoundPlaces {
 public:
  BoundPlaces(const model::Model& model, model::NodeIndex action);

  struct BytesWay {
    spirv::SliceTarget target;
    uint64_t base = 0;     // Where the shader's offset zero lies in the buffer.
    state::Range texel{};  // Through a texel buffer: the bytes that a store replaces.
  };
  // Each way by which a shader could write the place.
  std::vector<spirv::WatchedPlace> waysTo(const TexelPlace& place) const;
  std::vector<BytesWay> waysTo(const BytesPlace& place);

  // With the place that it was read from, if that can be told.
  protocol::OriginInput describe(const spirv::SliceInput& input, VkShaderStageFlagBits stage,
                                 const protocol::ShaderInvocation& reader);

 private:
  // Every element that has been written, with its dynamic offset added.
  struct Bound {
    state::Descriptor descriptor;
    api::Id immutableSampler = 0;
  };

  const Bound* find(const std::optional<spirv::BoundAt>& at) const;
  const state::Addresses& addresses();
  void addTexelWays(const spirv::BoundAt& at, api::Id viewId, const BytesPlace& place,
                    std::vector<BytesWay>& ways) const;
  protocol::OriginInput ofBytes(api::Id buffer, state::Range bytes) const;
  protocol::OriginInput ofAttribute(uint32_t location, uint32_t vertex, uint32_t instance) const;
  protocol::OriginInput ofStageInput(const spirv::SliceInput& input, const protocol::ShaderInvocation& reader) const;
  protocol::OriginInput ofTexel(const spirv::SliceInput& input, const protocol::ShaderInvocation& reader) const;

  const model::Model& model_;
  model::NodeIndex action_;
  model::CommandState state_;
  model::AddressCursor cursor_;
  std::map<spirv::BoundAt, Bound> bound_;
};

}  // namespace vkscope::plugins::shaders
