// What stands where at a given time: a ruined temple on a lake at sunset. It knows nothing of Vulkan.
#pragma once

#include <span>
#include <vector>

#include "demo/mesh.h"

namespace demo {

inline constexpr float kFrameSeconds = 1.F / 30;
inline constexpr uint32_t kLanterns = 11;

enum class Material : uint8_t { Water, Basalt, Marble, Gold, Crystal, Paper };

// The block `Material` in material.glsl.
struct MaterialUniforms {
  Vec3 colour;
  float roughness = 0;
  Vec3 glow;
  float metallic = 0;
  float weathering = 0;
  float water = 0;
};

struct NamedMaterial {
  const char* name = nullptr;
  MaterialUniforms uniforms;
};

// In the order of Material.
std::span<const NamedMaterial> materials();

struct Object {
  Shape shape{};
  Material material{};
  Mat4 transform;
};

struct Group {
  const char* name = nullptr;
  std::vector<Object> objects;
};

// Which of FrameUniforms::viewProjection a draw uses.
enum class View : uint8_t { Camera, Sun, Mirror };

struct PointLight {
  Vec4 position;
  Vec4 colour;
};

// The block `Frame` in frame.glsl.
struct FrameUniforms {
  std::array<Mat4, 3> viewProjection;
  Vec4 eye;      // w: the distance to the near plane.
  Vec4 right;    // w: the tangent of half the horizontal field of view.
  Vec4 up;       // w: the same, vertically.
  Vec4 forward;  // w: the time in seconds.
  Vec4 toSun;
  std::array<PointLight, 1 + kLanterns> lights;  // The crystal comes first.
};

struct Scene {
  FrameUniforms uniforms;
  std::vector<Group> groups;   // Drawn from all three views.
  Group lake;                  // Drawn from the camera only.
  std::vector<Object> debris;  // Likewise.
};

Scene buildScene(float seconds, float aspect, uint32_t debris);

}  // namespace demo
