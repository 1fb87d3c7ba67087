// Brings positions into three dimensions in which a person can recognise them, and finds the frustum there.
#pragma once

#include "plugins/inspector/geometry/draw_geometry.h"

namespace vkscope::plugins::inspector {

class Projection {
 public:
  Projection(const model::Model& model, const DrawGeometry& geometry);

  std::array<double, 3> place(const Vector4& position) const;

  protocol::GeometrySpace space = protocol::GeometrySpace::Model;
  std::vector<double> frustum;  // As the protocol gives it.

 private:
  std::array<double, 3> scale_{1, 1, 1};
};

}  // namespace vkscope::plugins::inspector
