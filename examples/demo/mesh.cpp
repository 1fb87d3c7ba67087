#include "demo/mesh.h"

#include <algorithm>

namespace demo {
namespace {

struct ProfilePoint {
  float radius = 0;
  float y = 0;
  float fluting = 0;  // The depth of the grooves, as a part of the radius.
};

// A profile, listed from the bottom upwards, swept around the Y axis.
struct Lathe {
  std::vector<ProfilePoint> profile;
  uint32_t sides = 32;
  bool faceted = false;
  float sweep = kTurn;
  Vec3 centre;
  float shade = 1;
  float shadeSpread = 0;  // Between one face and the next.
};

class Builder {
 public:
  void begin(Shape shape) {
    mesh_ = &geometry_.meshes.at(static_cast<size_t>(shape));
    *mesh_ = {static_cast<uint32_t>(geometry_.vertices.size()), static_cast<uint32_t>(geometry_.indices.size())};
  }

  // The corners run anticlockwise, seen from outside.
  void addQuad(const std::array<Vertex, 4>& corners) {
    const auto first = static_cast<uint32_t>(geometry_.vertices.size()) - mesh_->firstVertex;
    geometry_.vertices.insert(geometry_.vertices.end(), corners.begin(), corners.end());
    for (const uint32_t corner : {0, 1, 2, 0, 2, 3}) geometry_.indices.push_back(first + corner);
    mesh_->indexCount += 6;
  }

  void addFlatQuad(Vec3 a, Vec3 b, Vec3 c, Vec3 d, float shade = 1) {
    const Vec3 normal = normalize(cross(c - a, d - b));
    addQuad({{{a, normal, shade}, {b, normal, shade}, {c, normal, shade}, {d, normal, shade}}});
  }

  void add(const Lathe& lathe) {
    const float step = lathe.sweep / static_cast<float>(lathe.sides);
    for (uint32_t band = 0; band + 1 < lathe.profile.size(); ++band) {
      const ProfilePoint low = lathe.profile[band];
      const ProfilePoint high = lathe.profile[band + 1];
      for (uint32_t side = 0; side < lathe.sides; ++side) {
        const float shade = lathe.shade * (1 - lathe.shadeSpread * hash(side, band));
        const auto corner = [&](ProfilePoint point, uint32_t edge) {
          const float angle = step * static_cast<float>(edge);
          const float radius = point.radius * (edge % 3 == 0 ? 1 : 1 - point.fluting);
          return Vertex{lathe.centre + polar(radius, angle, point.y),
                        normalize(polar(high.y - low.y, angle, low.radius - high.radius)), shade};
        };
        const std::array quad{corner(low, side), corner(low, side + 1), corner(high, side + 1), corner(high, side)};
        if (lathe.faceted || (low.fluting > 0 && high.fluting > 0))
          addFlatQuad(quad[0].position, quad[1].position, quad[2].position, quad[3].position, shade);
        else
          addQuad(quad);
      }
    }
  }

  Geometry finish() { return std::move(geometry_); }

 private:
  Geometry geometry_;
  Mesh* mesh_ = nullptr;
};

// Hexagonal basalt pillars, which rise towards the middle of each island.
void addIslands(Builder& builder) {
  struct Island {
    Vec3 peak;
    float radius = 0;
  };
  constexpr std::array<Island, 9> kIslands{{{{0, 0.75F, 0}, 12.5F},
                                            {{13, 4.6F, -6}, 7.5F},
                                            {{-11, 1.5F, -3}, 5},
                                            {{9.5F, 1.3F, 14}, 4.6F},
                                            {{-12, 1.3F, 15.5F}, 4},
                                            {{24, 9.5F, -22}, 10},
                                            {{-33, 3.4F, -20}, 7},
                                            {{-16, 4.5F, -46}, 8},
                                            {{14, 1.2F, 4}, 5}}};
  constexpr float kRadius = 0.62F;
  constexpr int kReach = 64;
  uint32_t cell = 0;
  for (int row = -kReach; row <= kReach; ++row) {
    for (int column = -kReach; column <= kReach; ++column, ++cell) {
      const Vec3 centre{
          (static_cast<float>(column) + (row % 2 == 0 ? 0 : 0.5F)) * kRadius * std::numbers::sqrt3_v<float>, 0,
          static_cast<float>(row) * kRadius * 1.5F};
      float height = 0;
      for (const Island& island : kIslands) {
        const float inside = 1 - length({centre.x - island.peak.x, 0, centre.z - island.peak.z}) / island.radius;
        const float rough = inside - 0.3F * hash(cell);
        if (rough > 0) height = std::max(height, island.peak.y * rough * (0.6F + rough) + 0.4F * hash(cell, 1));
      }
      const float distance = length(centre);
      if (height < 0.05F || distance < 7.6F) continue;
      constexpr float kSide = kRadius - 0.025F;
      builder.add({.profile = {{kSide, -0.2F}, {kSide, height}, {kSide - 0.05F, height + 0.04F}, {0, height + 0.04F}},
                   .sides = 6,
                   .faceted = true,
                   .centre = centre,
                   .shade = 0.6F + 0.7F * hash(cell, 2)});
    }
  }
}

void addPlatform(Builder& builder) {
  std::vector<ProfilePoint> profile{{9.1F, -0.2F}};
  for (const float step : {0.F, 1.F, 2.F, 3.F}) {
    const float radius = 9.1F - 0.55F * step;
    const float y = kFloorHeight - 0.27F * (3 - step);
    profile.insert(profile.end(), {{radius, y - 0.04F}, {radius - 0.04F, y}, {radius - 0.55F, y}});
  }
  for (const float radius : {5.6F, 4.4F, 3.2F, 0.F}) profile.push_back({radius, kFloorHeight});
  builder.add({.profile = profile, .sides = 48, .faceted = true, .shadeSpread = 0.3F});
}

void addColumn(Builder& builder, bool whole) {
  constexpr float kFlute = 0.09F;
  constexpr float kTop = kColumnHeight;
  std::vector<ProfilePoint> profile{{0, 0},        {0.62F, 0},     {0.62F, 0.2F},  {0.52F, 0.22F},
                                    {0.57F, 0.3F}, {0.52F, 0.38F}, {0.45F, 0.44F}, {0.43F, 0.5F, kFlute}};
  if (whole) {
    profile.insert(profile.end(), {{0.42F, 2.4F, kFlute},
                                   {0.34F, kTop - 0.6F, kFlute},
                                   {0.39F, kTop - 0.55F},
                                   {0.36F, kTop - 0.47F},
                                   {0.55F, kTop - 0.22F},
                                   {0.6F, kTop - 0.2F},
                                   {0.6F, kTop},
                                   {0, kTop}});
  } else {
    profile.insert(profile.end(), {{0.42F, 1.9F, kFlute}, {0.3F, 2.05F, 0.3F}, {0, 1.95F, kFlute}});
  }
  builder.add({.profile = profile, .sides = 36});
}

// The beam from one column to the next.
void addLintel(Builder& builder) {
  constexpr float kSweep = kTurn / kColumns * 0.993F;
  constexpr float kMiddle = kColonnadeRadius;
  const std::vector<ProfilePoint> outer{{0.42F, 0},     {0.42F, 0.36F}, {0.48F, 0.38F}, {0.48F, 0.46F},
                                        {0.43F, 0.48F}, {0.43F, 0.78F}, {0.68F, 0.95F}, {0.68F, 1.08F}};
  std::vector<ProfilePoint> profile{{kMiddle - outer[0].radius, 0}};
  for (const ProfilePoint& point : outer) profile.push_back({kMiddle + point.radius, point.y});
  for (size_t i = outer.size(); i-- > 0;) profile.push_back({kMiddle - outer[i].radius, outer[i].y});
  builder.add({.profile = profile, .sides = 6, .sweep = kSweep, .shadeSpread = 0.08F});

  for (size_t i = 0; i + 1 < outer.size(); ++i) {
    for (const float angle : {0.F, kSweep}) {
      const float side = angle > 0 ? 1 : -1;
      const auto at = [&](size_t point, float sign) {
        return polar(kMiddle + sign * side * outer[point].radius, angle, outer[point].y);
      };
      builder.addFlatQuad(at(i, 1), at(i, -1), at(i + 1, -1), at(i + 1, 1));
    }
  }
}

float tilingNoise(float u, float v, uint32_t cells, uint32_t seed) {
  const float x = u * static_cast<float>(cells);
  const float y = v * static_cast<float>(cells);
  const auto at = [&](uint32_t right, uint32_t down) {
    return hash((static_cast<uint32_t>(x) + right) % cells + (static_cast<uint32_t>(y) + down) % cells * cells, seed);
  };
  const auto ease = [](float position) {
    const float t = position - std::floor(position);
    return t * t * (3 - 2 * t);
  };
  return std::lerp(std::lerp(at(0, 0), at(1, 0), ease(x)), std::lerp(at(0, 1), at(1, 1), ease(x)), ease(y));
}

}  // namespace

Geometry buildGeometry() {
  Builder builder;
  builder.begin(Shape::Water);
  builder.add({.profile = {{6000, 0}, {400, 0}, {60, 0}, {0, 0}}, .sides = 16});
  builder.begin(Shape::Islands);
  addIslands(builder);
  builder.begin(Shape::Platform);
  addPlatform(builder);
  builder.begin(Shape::Column);
  addColumn(builder, true);
  builder.begin(Shape::Stump);
  addColumn(builder, false);
  builder.begin(Shape::Lintel);
  addLintel(builder);
  builder.begin(Shape::Altar);
  builder.add(
      {.profile = {{1.7F, 0}, {1.7F, 0.2F}, {1.1F, 0.25F}, {0.7F, 0.6F}, {1.4F, 0.95F}, {1.4F, 1.05F}, {0, 1}}});
  builder.begin(Shape::Ring);
  builder.add({.profile = {{0.97F, -0.04F}, {1, -0.04F}, {1.012F, 0}, {1, 0.04F}, {0.97F, 0.04F}, {0.97F, -0.04F}},
               .sides = 72});
  builder.begin(Shape::Crystal);
  builder.add(
      {.profile = {{0, -1}, {0.42F, -0.25F}, {0.42F, 0.3F}, {0, 1}}, .sides = 6, .faceted = true, .shadeSpread = 0.9F});
  builder.begin(Shape::Lantern);
  builder.add({.profile = {{0.17F, 0.07F}, {0.22F, 0.2F}, {0.22F, 0.4F}, {0.15F, 0.52F}, {0, 0.52F}},
               .sides = 6,
               .faceted = true,
               .shadeSpread = 0.5F});
  builder.add({.profile = {{0.3F, -0.05F}, {0.3F, 0.07F}, {0, 0.07F}}, .sides = 6, .faceted = true, .shade = 0.02F});
  builder.begin(Shape::Rock);
  builder.add({.profile = {{0, -0.7F}, {0.8F, 0}, {0, 1}}, .sides = 4, .faceted = true});
  return builder.finish();
}

std::vector<uint8_t> buildNoise(uint32_t size) {
  std::vector<uint8_t> texels;
  texels.reserve(size_t{size} * size * 4);
  for (uint32_t y = 0; y < size; ++y) {
    for (uint32_t x = 0; x < size; ++x) {
      const float u = static_cast<float>(x) / static_cast<float>(size);
      const float v = static_cast<float>(y) / static_cast<float>(size);
      for (uint32_t channel = 0; channel < 3; ++channel) {
        float value = 0.5F;
        float weight = 0.5F;
        for (uint32_t cells = 8; cells < size; cells *= 2, weight *= 0.55F)
          value += weight * (tilingNoise(u, v, cells, channel + cells) - 0.5F);
        texels.push_back(static_cast<uint8_t>(std::clamp(value, 0.F, 1.F) * 255));
      }
      texels.push_back(static_cast<uint8_t>(tilingNoise(u, v, 32, 3) * 255));
    }
  }
  return texels;
}

}  // namespace demo
