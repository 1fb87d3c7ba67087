// Why a draw covers no sample, from the positions that it gives the rasteriser.

#include <array>
#include <cmath>
#include <cstring>

#include "plugins/inspector/invisible/inquiry.h"
#include "replay/engine/geometry.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::inspector {
namespace {

using Point = std::array<double, 4>;
using Polygon = std::vector<Point>;

struct Loss {
  Cause cause;
  const char* what;  // Follows "2 primitives are".
  const char* advice;
};

constexpr const char* kCheckTransform = "Check the model, view and projection matrices, and their order and layout.";
constexpr const char* kCheckDepth = "Check the near and far distances. Vulkan keeps z from 0 to w, and OpenGL from -w.";
constexpr Loss kNotFinite{
    Cause::Clipped, "at a NaN or infinite position",
    "Look for a division by zero, a zero vector that is normalised, or data that was never written."};
constexpr Loss kZeroW{Cause::Clipped, "at w = 0",
                      "A matrix of zeros gives this, and so does a position whose w is not 1."};
constexpr Loss kBehind{Cause::Clipped, "behind the eye (w < 0)",
                       "Check which way the camera looks, and the handedness of the projection."};
constexpr Loss kAcross{Cause::Clipped, "outside the view, past more than one plane", kCheckTransform};
constexpr Loss kByDistance{Cause::Clipped, "removed by a clip or cull distance",
                           "Look at what the shader writes to gl_ClipDistance and gl_CullDistance."};
constexpr Loss kOffArea{Cause::Clipped, "in the viewport but outside the render area",
                        "Check the viewport against the size of the attachments."};
constexpr Loss kDegenerate{Cause::Degenerate, "degenerate, with no area or length",
                           "Check the indices, the vertex stride and offsets, and whether a scale is 0."};
constexpr Loss kTiny{Cause::BetweenSamples, "in view but between samples",
                     "It is too small or too thin to cover a sample. Check its scale and its distance."};

// A point is inside when its product with `normal` is not negative.
struct Plane {
  Point normal;
  Loss loss;
};

std::vector<Plane> planesOfView(const model::FixedState& fixed) {
  std::vector<Plane> planes{{{1, 0, 0, 1}, {Cause::Clipped, "outside the left plane (x < -w)", kCheckTransform}},
                            {{-1, 0, 0, 1}, {Cause::Clipped, "outside the right plane (x > w)", kCheckTransform}},
                            {{0, 1, 0, 1}, {Cause::Clipped, "outside the top plane (y < -w)", kCheckTransform}},
                            {{0, -1, 0, 1}, {Cause::Clipped, "outside the bottom plane (y > w)", kCheckTransform}}};
  if (!fixed.viewports.empty() && fixed.viewports[0].height < 0) {
    planes[2].loss.what = "outside the bottom plane (y < -w)";
    planes[3].loss.what = "outside the top plane (y > w)";
  }
  if (!fixed.clipsDepth()) return planes;
  planes.push_back(fixed.negativeOneToOne
                       ? Plane{{0, 0, 1, 1}, {Cause::Clipped, "outside the near plane (z < -w)", kCheckDepth}}
                       : Plane{{0, 0, 1, 0}, {Cause::Clipped, "outside the near plane (z < 0)", kCheckDepth}});
  planes.push_back({{0, 0, -1, 1}, {Cause::Clipped, "outside the far plane (z > w)", kCheckDepth}});
  return planes;
}

// In clip space. With several viewports, a primitive's own is not known.
std::vector<Point> edgesOfArea(const model::FixedState& fixed, const VkRect2D& area) {
  if (fixed.viewports.size() != 1) return {};
  const VkViewport& viewport = fixed.viewports[0];
  const double halfWidth = viewport.width / 2.0;
  const double halfHeight = viewport.height / 2.0;
  const double x = viewport.x + halfWidth - area.offset.x;
  const double y = viewport.y + halfHeight - area.offset.y;
  return {{halfWidth, 0, 0, x},
          {-halfWidth, 0, 0, area.extent.width - x},
          {0, halfHeight, 0, y},
          {0, -halfHeight, 0, area.extent.height - y}};
}

double dot(const Point& a, const Point& b) { return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]) + (a[3] * b[3]); }

Polygon clip(const Polygon& polygon, const Point& normal) {
  Polygon kept;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point& from = polygon[i];
    const Point& to = polygon[(i + 1) % polygon.size()];
    const double start = dot(from, normal);
    const double end = dot(to, normal);
    if (start >= 0) kept.push_back(from);
    if ((start < 0) == (end < 0)) continue;
    Point& crossing = kept.emplace_back();
    for (size_t axis = 0; axis < crossing.size(); ++axis)
      crossing[axis] = std::lerp(from[axis], to[axis], start / (start - end));
  }
  return kept;
}

bool isDegenerate(const Polygon& corners) {
  if (corners.size() < 2) return false;
  const Point& a = corners[0];
  const Point& b = corners[1];
  const Point cross{(a[1] * b[3]) - (a[3] * b[1]), (a[3] * b[0]) - (a[0] * b[3]), 0, (a[0] * b[1]) - (a[1] * b[0])};
  return corners.size() == 2 ? cross == Point{} : corners[2] == a || corners[2] == b || dot(cross, corners[2]) == 0;
}

class Judge {
 public:
  Judge(const Inquiry& inquiry, const engine::GeometryResult& geometry, uint32_t position)
      : geometry_(geometry),
        position_(position),
        planes_(planesOfView(inquiry.state.fixed)),
        edges_(edgesOfArea(inquiry.state.fixed, inquiry.renderArea)) {
    for (size_t column = 0; column < geometry.columns.size(); ++column)
      for (const char* name : {"ClipDistance", "CullDistance"})
        if (geometry.columns[column].name.find(name) != std::string::npos) distances_.push_back(column);
  }

  // Empty when a corner has no position.
  Polygon cornersOf(size_t primitive) const {
    Polygon corners;
    for (const uint32_t vertex : geometry_.cornersOf(primitive)) {
      const uint8_t* bytes = vertex < geometry_.vertexCount() ? geometry_.valueOf(vertex, position_) : nullptr;
      if (!bytes) return {};
      std::array<float, 4> value{};
      std::memcpy(value.data(), bytes, sizeof value);
      corners.push_back({value[0], value[1], value[2], value[3]});
    }
    return corners;
  }

  const Loss& lossOf(size_t primitive, Polygon corners) const {
    const auto all = [&](const auto& holds) { return std::ranges::all_of(corners, holds); };
    if (!all([](const Point& each) { return std::isfinite(dot(each, each)); })) return kNotFinite;
    if (all([](const Point& each) { return each[3] == 0; })) return kZeroW;
    if (all([](const Point& each) { return each[3] <= 0; })) return kBehind;
    for (const Plane& plane : planes_)
      if (all([&](const Point& each) { return dot(each, plane.normal) < 0; })) return plane.loss;
    for (const size_t column : distances_)
      if (std::ranges::all_of(geometry_.cornersOf(primitive), [&](uint32_t each) { return isNegative(each, column); }))
        return kByDistance;
    const bool degenerate = isDegenerate(corners);
    for (const Plane& plane : planes_) corners = clip(corners, plane.normal);
    if (corners.empty()) return kAcross;
    for (const Point& edge : edges_) corners = clip(corners, edge);
    if (corners.empty()) return kOffArea;
    return degenerate ? kDegenerate : kTiny;
  }

 private:
  bool isNegative(uint32_t vertex, size_t column) const {
    float value = 0;
    if (const uint8_t* bytes = geometry_.valueOf(vertex, column)) std::memcpy(&value, bytes, sizeof value);
    return value < 0;
  }

  const engine::GeometryResult& geometry_;
  uint32_t position_;
  std::vector<Plane> planes_;
  std::vector<Point> edges_;
  std::vector<size_t> distances_;
};

void blameWithoutPositions(Inquiry& inquiry, const std::string& reason) {
  inquiry.blame(Cause::NotRasterized, "The draw covers no sample: it is clipped, degenerate or too small.",
                kCheckTransform);
  inquiry.answer.warnings.push_back(text("Its positions cannot tell which. {}", reason));
  inquiry.addStage("rasterizer", "Rasteriser", 0, "samples");
}

}  // namespace

void explainNoSamples(Inquiry& inquiry) {
  const engine::GeometryResult geometry =
      engine::runTask(inquiry.worker, engine::GeometryTask{.draw = inquiry.draw, .outputs = true}, inquiry.monitor);
  if (!geometry.unavailable.empty()) return blameWithoutPositions(inquiry, geometry.unavailable);
  inquiry.linkGeometry();
  const size_t total = geometry.primitiveCount();
  const auto& stages = inquiry.answer.stages;
  if (stages.empty() || stages.back().stage != "primitives")
    inquiry.addStage("primitives", "Primitives", total, "primitives");
  if (!stages.back().count) {
    inquiry.blame(Cause::NoPrimitives, "No primitive reaches the rasteriser.",
                  "There are too few vertices for the topology, a tessellation level is 0, or a geometry, task or mesh "
                  "shader emits nothing.");
    if (stages.size() > 1)
      inquiry.addState("topology", api::valueName("VkPrimitiveTopology", inquiry.state.fixed.topology),
                       {VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY});
    return;
  }
  if (!geometry.position) return blameWithoutPositions(inquiry, "The shader writes no position.");

  struct Tally {
    const Loss* loss;
    uint64_t count;
    Point example;
  };
  const Judge judge(inquiry, geometry, *geometry.position);
  std::vector<Tally> tallies;
  uint64_t judged = 0;
  uint64_t inView = 0;
  for (size_t primitive = 0; primitive < total; ++primitive) {
    const Polygon corners = judge.cornersOf(primitive);
    if (corners.empty()) continue;
    const Loss& loss = judge.lossOf(primitive, corners);
    auto tally = std::ranges::find(tallies, &loss, &Tally::loss);
    if (tally == tallies.end()) tally = tallies.insert(tally, {&loss, 0, corners[0]});
    ++tally->count;
    ++judged;
    inView += loss.cause != Cause::Clipped ? 1 : 0;
  }
  if (!judged) return blameWithoutPositions(inquiry, "None was recorded.");
  if (geometry.cutShort || judged < total)
    inquiry.answer.warnings.push_back(text("The positions of only {} were looked at.", counted(judged, "primitive")));

  // What got furthest decides, and then what is commonest.
  std::ranges::stable_sort(tallies, std::greater{},
                           [](const Tally& each) { return std::pair(each.loss->cause, each.count); });
  const Tally& chief = tallies.front();
  std::string subject = text("{} of its {} primitives {}", chief.count, judged, chief.count == 1 ? "is" : "are");
  if (chief.count == judged)
    subject = judged == 1 ? "Its only primitive is" : text("All {} of its primitives are", judged);
  inquiry.blame(chief.loss->cause, text("The draw covers no sample. {} {}.", subject, chief.loss->what),
                chief.loss->advice);
  for (const Tally& each : tallies) inquiry.addFact(each.loss->what, counted(each.count, "primitive"));
  const auto [x, y, z, w] = chief.example;
  inquiry.addFact("a position", text("({:.6g}, {:.6g}, {:.6g}, {:.6g})", x, y, z, w));
  if (inquiry.addStage("clipping", "Clipping", inView, "primitives"))
    inquiry.addStage("rasterizer", "Rasteriser", 0, "samples");
}

}  // namespace vkscope::plugins::inspector
