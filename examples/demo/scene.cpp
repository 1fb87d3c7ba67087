#include "demo/scene.h"

namespace demo {
namespace {

constexpr Vec3 kCrystal{0, 5.1F, 0};

constexpr std::array<NamedMaterial, 6> kMaterials{{
    {"Water", {.colour = {0.004F, 0.02F, 0.03F}, .roughness = 0.1F, .water = 1}},
    {"Basalt", {.colour = {0.1F, 0.11F, 0.135F}, .roughness = 0.45F, .weathering = 1}},
    {"Marble", {.colour = {0.5F, 0.45F, 0.39F}, .roughness = 0.45F, .weathering = 0.9F}},
    {"Gold", {.colour = {1, 0.68F, 0.26F}, .roughness = 0.35F, .metallic = 1}},
    {"Crystal", {.colour = {0.1F, 0.3F, 0.4F}, .roughness = 0.2F, .glow = {0.15F, 3, 6}}},
    {"Paper", {.colour = {0.1F, 0.05F, 0.02F}, .roughness = 0.9F, .glow = {7, 1.6F, 0.22F}}},
}};

Vec3 lanternPosition(uint32_t index, float seconds) {
  constexpr std::array<Vec3, kLanterns> kMoorings{{{-5.5F, 0, 13},
                                                   {-3.4F, 0, 15.6F},
                                                   {3, 0, 12.2F},
                                                   {-9.5F, 0, 8.5F},
                                                   {8.3F, 0, 9},
                                                   {-7.6F, 0, 15.4F},
                                                   {2.2F, 0, 15.8F},
                                                   {-14.5F, 0, 6},
                                                   {-19, 0, -2},
                                                   {-21, 0, -11},
                                                   {-13.5F, 0, 2.6F}}};
  const float phase = kTurn * hash(index, 7);
  return kMoorings.at(index) + polar(0.3F, phase + 0.25F * seconds, 0.025F * std::sin(phase + 1.7F * seconds));
}

Group temple() {
  // The front of the colonnade has fallen, which opens the view of the crystal.
  const auto standing = [](uint32_t column) { return column % kColumns != 0 && column != kColumns - 1 && column != 8; };
  Group group{
      "Temple",
      {{Shape::Platform, Material::Marble, {}}, {Shape::Altar, Material::Gold, translate({0, kFloorHeight, 0})}}};
  for (uint32_t column = 0; column < kColumns; ++column) {
    const float angle = kTurn * (static_cast<float>(column) + 0.36F) / kColumns;
    const Mat4 place = translate(polar(kColonnadeRadius, angle, kFloorHeight));
    if (standing(column))
      group.objects.push_back({Shape::Column, Material::Marble, place});
    else
      group.objects.push_back({Shape::Stump, Material::Marble, place * scale({1, 0.4F + 0.6F * hash(column, 4), 1})});
    if (standing(column) && standing(column + 1))
      group.objects.push_back(
          {Shape::Lintel, Material::Marble, translate({0, kFloorHeight + kColumnHeight, 0}) * rotateY(angle)});
  }
  group.objects.push_back({Shape::Column, Material::Marble,
                           translate({-6.2F, -0.3F, 11.2F}) * rotateY(2.05F) * rotateX(1.42F) * scale(0.9F)});
  return group;
}

Group orrery(float seconds) {
  const Mat4 centre = translate(kCrystal + Vec3{0, 0.08F * std::sin(1.3F * seconds), 0});
  Group group{"Orrery", {{Shape::Crystal, Material::Crystal, centre * rotateY(0.3F + 0.5F * seconds) * scale(1.5F)}}};
  for (const float ring : {0.F, 1.F, 2.F}) {
    const Mat4 tilt = rotateY(0.9F + 1.75F * ring + (0.35F - 0.3F * ring) * seconds) * rotateX(1.3F - 0.42F * ring);
    group.objects.push_back({Shape::Ring, Material::Gold, centre * tilt * scale(2 + 0.5F * ring)});
  }
  return group;
}

Group lanterns(float seconds) {
  Group group{"Lanterns", {}};
  for (uint32_t i = 0; i < kLanterns; ++i)
    group.objects.push_back(
        {Shape::Lantern, Material::Paper, translate(lanternPosition(i, seconds)) * rotateY(hash(i)) * scale(0.8F)});
  return group;
}

// A belt of small stones that circles above the temple.
Object debrisPiece(uint32_t index, float seconds) {
  constexpr std::array kMix{Material::Basalt, Material::Marble, Material::Gold, Material::Marble, Material::Basalt};
  const float radius = 8.5F + 4 * hash(index, 11);
  const Vec3 position = polar(radius, kTurn * hash(index, 12) + seconds * 2 / radius, 0.5F * hash(index, 13));
  return {index % 8 == 0 ? Shape::Crystal : Shape::Rock, kMix.at(index % kMix.size()),
          translate({0, 9, 0}) * rotateX(0.14F) * translate(position) * rotateX(kTurn * hash(index, 14) + seconds) *
              scale(0.03F + 0.09F * hash(index, 15))};
}

FrameUniforms uniforms(float seconds, float aspect) {
  constexpr float kNear = 0.5F;
  constexpr float kTangent = 0.37F;
  const Vec3 eye = polar(26, -0.1F + 0.1F * std::sin(0.2F * seconds), 3.3F);
  const Vec3 forward = normalize(Vec3{-2.2F, 3.45F, 0} - eye);
  const Vec3 right = normalize(cross(forward, {0, 1, 0}));
  const Vec3 up = cross(right, forward);
  const auto fromEye = [&](Vec3 axis) { return Vec4{axis, -dot(axis, eye)}; };
  // Reversed depth with no far plane: depth is kNear over the distance.
  const Mat4 camera = fromRows(fromEye(right * (1 / (kTangent * aspect))), fromEye(up * (-1 / kTangent)), {{}, kNear},
                               fromEye(forward));

  const Vec3 toSun = normalize({-0.4F, 0.115F, -0.9F});
  const Vec3 sunRight = normalize(cross({0, 1, 0}, toSun));
  const Mat4 sun =
      fromRows({sunRight * (1.F / 36)}, {cross(toSun, sunRight) * (-1.F / 12), 0.35F}, {toSun * (1.F / 160), 0.5F});

  FrameUniforms frame{.viewProjection = {camera, sun, camera * scale({1, -1, 1})},
                      .eye = {eye, kNear},
                      .right = {right, kTangent * aspect},
                      .up = {up, kTangent},
                      .forward = {forward, seconds},
                      .toSun = {toSun}};
  frame.lights[0] = {{kCrystal}, {Vec3{0.04F, 0.55F, 1} * (105 + 10 * std::sin(2.1F * seconds))}};
  for (uint32_t i = 0; i < kLanterns; ++i) {
    const float flicker = 1 + 0.1F * std::sin(9 * seconds + kTurn * hash(i, 8));
    frame.lights.at(i + 1) = {{lanternPosition(i, seconds) + Vec3{0, 0.7F, 0}}, {Vec3{1, 0.4F, 0.1F} * (12 * flicker)}};
  }
  return frame;
}

}  // namespace

std::span<const NamedMaterial> materials() { return kMaterials; }

Scene buildScene(float seconds, float aspect, uint32_t debris) {
  Scene scene{
      .uniforms = uniforms(seconds, aspect),
      .groups = {temple(), orrery(seconds), lanterns(seconds), {"Islands", {{Shape::Islands, Material::Basalt, {}}}}},
      // Inefficiency: the water is opaque, so the column under it passes no depth test.
      .lake = {"Lake",
               {{Shape::Water, Material::Water, {}},
                {Shape::Column, Material::Marble, translate({2, -1.5F, 13}) * rotateY(1) * rotateX(kTurn / 4)}}}};
  scene.debris.reserve(debris);
  for (uint32_t i = 0; i < debris; ++i) scene.debris.push_back(debrisPiece(i, seconds));
  return scene;
}

}  // namespace demo
