// The scene's procedural geometry, in one vertex array and one index array, and its noise texture.
#pragma once

#include <array>
#include <vector>

#include "demo/vector_math.h"

namespace demo {

enum class Shape : uint8_t { Water, Islands, Platform, Column, Stump, Lintel, Altar, Ring, Crystal, Lantern, Rock };
inline constexpr size_t kShapeCount = static_cast<size_t>(Shape::Rock) + 1;

inline constexpr uint32_t kColumns = 12;
inline constexpr float kColonnadeRadius = 6.4F;
inline constexpr float kColumnHeight = 6.2F;
inline constexpr float kFloorHeight = 1.2F;

struct Vertex {
  Vec3 position;
  Vec3 normal;
  float shade = 1;  // Scales the material's colour and glow.
};

// Its indices count from its first vertex.
struct Mesh {
  uint32_t firstVertex = 0;
  uint32_t firstIndex = 0;
  uint32_t indexCount = 0;
};

struct Geometry {
  std::vector<Vertex> vertices;
  std::vector<uint32_t> indices;
  std::array<Mesh, kShapeCount> meshes;
};

Geometry buildGeometry();

// RGBA8 texels that tile: three channels of independent fractal noise, and one of smooth noise.
std::vector<uint8_t> buildNoise(uint32_t size);

}  // namespace demo
