// The few vector and matrix operations that the scene needs. Y is up, and matrices are stored by column.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace demo {

inline constexpr float kTurn = 2 * std::numbers::pi_v<float>;

struct Vec3 {
  float x = 0, y = 0, z = 0;
};

struct Vec4 {
  Vec3 xyz;
  float w = 0;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
inline float length(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 normalize(Vec3 a) { return a * (1 / length(a)); }

// A point on a circle around the Y axis. Angle 0 is towards +Z, and turns as rotateY does.
inline Vec3 polar(float radius, float angle, float y) {
  return {radius * std::sin(angle), y, radius * std::cos(angle)};
}

struct Mat4 {
  std::array<float, 16> m{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
};

inline Mat4 operator*(const Mat4& a, const Mat4& b) {
  Mat4 product{{}};
  for (size_t column = 0; column < 4; ++column)
    for (size_t row = 0; row < 4; ++row)
      for (size_t i = 0; i < 4; ++i) product.m[column * 4 + row] += a.m[i * 4 + row] * b.m[column * 4 + i];
  return product;
}

inline Mat4 fromRows(Vec4 x, Vec4 y, Vec4 z, Vec4 w = {{}, 1}) {
  return {{x.xyz.x, y.xyz.x, z.xyz.x, w.xyz.x, x.xyz.y, y.xyz.y, z.xyz.y, w.xyz.y, x.xyz.z, y.xyz.z, z.xyz.z, w.xyz.z,
           x.w, y.w, z.w, w.w}};
}

inline Mat4 translate(Vec3 by) { return fromRows({{1, 0, 0}, by.x}, {{0, 1, 0}, by.y}, {{0, 0, 1}, by.z}); }
inline Mat4 scale(Vec3 by) { return fromRows({{by.x, 0, 0}}, {{0, by.y, 0}}, {{0, 0, by.z}}); }
inline Mat4 scale(float by) { return scale({by, by, by}); }

inline Mat4 rotateX(float angle) {
  return fromRows({{1, 0, 0}}, {{0, std::cos(angle), -std::sin(angle)}}, {{0, std::sin(angle), std::cos(angle)}});
}

inline Mat4 rotateY(float angle) {
  return fromRows({{std::cos(angle), 0, std::sin(angle)}}, {{0, 1, 0}}, {{-std::sin(angle), 0, std::cos(angle)}});
}

// From 0 up to 1, and always the same for the same arguments.
inline float hash(uint32_t a, uint32_t b = 0) {
  uint32_t bits = a * 0x9E3779B1U + b * 0x85EBCA77U + 0x1234567U;
  bits = (bits ^ (bits >> 16U)) * 0x7FEB352DU;
  bits = (bits ^ (bits >> 15U)) * 0x846CA68BU;
  return static_cast<float>((bits ^ (bits >> 16U)) >> 8U) / 0x1p24F;
}

}  // namespace demo
