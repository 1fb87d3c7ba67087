// One side of a draw as the worker gave it, with its positions decoded and its faults found.
#pragma once

#include <array>

#include "plugins/sdk/context.h"
#include "protocol/parts/geometry.h"
#include "replay/engine/geometry.h"

namespace vkscope::plugins::inspector {

using Vector4 = std::array<double, 4>;

struct DrawGeometry : engine::GeometryResult {
  static constexpr uint32_t kNoPrimitive = UINT32_MAX;

  // Missing components are 0, 0, 0, 1, as a shader gets them. A vertex with no value has NaNs.
  std::vector<Vector4> decode(size_t column) const;
  // Fails with InvalidParams, listing the columns.
  uint32_t columnNamed(const std::string& name) const;

  model::NodeIndex draw = model::kRoot;
  bool outputs = false;
  std::vector<std::string> warnings;
  std::vector<Vector4> positions;    // Empty without a position.
  std::vector<uint32_t> nonFinite;   // Vertices, rising.
  std::vector<uint32_t> degenerate;  // Primitives, rising.
  // By vertex.
  std::vector<uint32_t> firstPrimitive;
  std::vector<bool> inDegenerate;
};

bool isFinite(const Vector4& vector);

// The last few are remembered, so all the pages of a draw cost one replay.
std::shared_ptr<const DrawGeometry> readGeometry(Context& context, Session& session, const std::string& node,
                                                 protocol::GeometrySide side, const protocol::GeometryScope& scope);

}  // namespace vkscope::plugins::inspector
