// What the parts of `value/origin` share: the places that are asked about, and the request that asks.
#pragma once

#include "plugins/sdk/context.h"
#include "protocol/parts/shader_origin.h"
#include "replay/model/access_table.h"
#include "replay/spirv/slice.h"

namespace vkscope::plugins::shaders {

struct Moment {
  std::optional<model::NodeIndex> at;  // With none, the end of the trace.
  bool before = false;
};

struct TexelPlace {
  api::Id image = 0;
  VkImageSubresource subresource{};
  std::array<uint32_t, 3> texel{};
  uint32_t sample = 0;
  uint32_t channels = 0xf;  // A bit for each of R, G, B and A. Depth and stencil are the first.
};

struct BytesPlace {
  api::Id buffer = 0;
  state::Range bytes{};
};

// An output of a draw's vertex shader: of one vertex, or else as it is interpolated over a primitive.
struct OutputPlace {
  model::NodeIndex draw = model::kRoot;
  std::string shader;
  std::optional<uint32_t> location;  // With none, the position.
  uint32_t channels = 0xf;
  uint32_t primitive = 0;
  std::optional<uint32_t> vertex;
  uint32_t instance = 0;
};

inline constexpr uint32_t kMostOriginBytes = 256;

struct Inquiry {
  Context& context;
  Session& session;
  const model::Model& model;
  const Monitor& monitor;
  std::vector<std::string> warnings;
};

// places.cpp

// The letters of the channels that the place has and asks for.
std::string lettersOf(const model::Model& model, const TexelPlace& place);
uint32_t channelsOf(std::string_view letters);
// These give an input that can be followed to the place.
protocol::OriginInput inputAt(const model::Model& model, const TexelPlace& place, const Moment& moment);
protocol::OriginInput inputAt(const model::Model& model, const BytesPlace& place, const Moment& moment);
protocol::OriginInput inputAt(const model::Model& model, const OutputPlace& place);
void nameCommand(const model::Model& model, model::NodeIndex node, protocol::ValueOrigin& origin);
// The resource's accesses up to the moment.
std::span<const model::PlacedAccess> accessesUntil(Inquiry& inquiry, api::Id resource, const Moment& moment);

// pixel_origin.cpp and buffer_origin.cpp

protocol::ValueOrigin originOf(Inquiry& inquiry, const TexelPlace& place, const Moment& moment);
protocol::ValueOrigin originOf(Inquiry& inquiry, const BytesPlace& place, const Moment& moment);

// transfers.cpp

// What a copy, a blit or a resolve read for the place. None for any other command.
std::vector<protocol::OriginInput> sourcesOf(const model::Model& model, model::NodeIndex node, const TexelPlace& place);
// The same, for bytes that one region wrote.
std::vector<protocol::OriginInput> sourcesOf(const model::Model& model, model::NodeIndex node, const BytesPlace& place);
// One input for each sample that a resolve reads.
std::vector<protocol::OriginInput> samplesOf(const model::Model& model, TexelPlace place, const Moment& moment);

// shader_origin.cpp

protocol::ValueOrigin originOf(Inquiry& inquiry, const OutputPlace& place);

// Explains a draw's fragment. `output` is what the pixel's history says that it gave.
void explainFragment(Inquiry& inquiry, model::NodeIndex draw, const TexelPlace& place, std::optional<uint32_t> location,
                     std::optional<uint32_t> primitive, const std::vector<double>& output,
                     protocol::ValueOrigin& origin);
// Explains what a command's shaders stored, and gives false if none did. `written` gets the bytes that it explains.
bool explainStore(Inquiry& inquiry, model::NodeIndex action, const TexelPlace& place, protocol::ValueOrigin& origin);
bool explainStore(Inquiry& inquiry, model::NodeIndex action, const BytesPlace& place, protocol::ValueOrigin& origin,
                  state::RangeSet& written);

}  // namespace vkscope::plugins::shaders
