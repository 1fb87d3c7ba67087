#include "plugins/inspector/geometry/draw_geometry.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <list>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/turn.h"
#include "replay/api/formats.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::inspector {
namespace {

constexpr size_t kMostKept = 4;
constexpr size_t kMostKeptVertices = size_t{1} << 21U;
// The sine of an angle that the rounding of 32-bit floats can give to three points in one line.
constexpr double kLeastSine = 1e-7;

// The area is that in all four dimensions, so a triangle that is only seen edge on has one.
bool isDegenerate(const Vector4& a, const Vector4& b, const Vector4& c) {
  double area = 0;
  double first = 0;
  double second = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    first += (b[i] - a[i]) * (b[i] - a[i]);
    second += (c[i] - a[i]) * (c[i] - a[i]);
    for (size_t j = 0; j < i; ++j) {
      const double minor = ((b[i] - a[i]) * (c[j] - a[j])) - ((b[j] - a[j]) * (c[i] - a[i]));
      area += minor * minor;
    }
  }
  return std::isfinite(first + second) && area <= kLeastSine * kLeastSine * first * second;
}

void findFaults(DrawGeometry& geometry) {
  if (geometry.position) {
    geometry.positions = geometry.decode(*geometry.position);
    // An attribute's fourth component is often other data, packed beside the position.
    if (!geometry.outputs)
      for (Vector4& position : geometry.positions) position[3] = 1;
    for (uint32_t vertex = 0; vertex < geometry.positions.size(); ++vertex)
      if (geometry.valueOf(vertex, *geometry.position) && !isFinite(geometry.positions[vertex]))
        geometry.nonFinite.push_back(vertex);
  }
  geometry.firstPrimitive.assign(geometry.vertexCount(), DrawGeometry::kNoPrimitive);
  geometry.inDegenerate.resize(geometry.vertexCount());
  const std::vector<Vector4>& at = geometry.positions;
  for (uint32_t primitive = 0; primitive < geometry.primitiveCount(); ++primitive) {
    const std::span<const uint32_t> corners = geometry.cornersOf(primitive);
    const bool degenerate = geometry.assembly == engine::Assembly::Triangles && !at.empty() &&
                            isDegenerate(at[corners[0]], at[corners[1]], at[corners[2]]);
    if (degenerate) geometry.degenerate.push_back(primitive);
    for (const uint32_t vertex : corners) {
      geometry.firstPrimitive[vertex] = std::min(geometry.firstPrimitive[vertex], primitive);
      if (degenerate) geometry.inDegenerate[vertex] = true;
    }
  }
}

struct Kept {
  struct Entry {
    std::string device;
    engine::GeometryTask task;
    std::optional<std::string> position;
    std::shared_ptr<const DrawGeometry> geometry;
  };

  std::timed_mutex turn;     // Held during a replay too, so that requests that come together share one.
  std::list<Entry> entries;  // The last used comes first.
};

}  // namespace

bool isFinite(const Vector4& vector) {
  return std::ranges::all_of(vector, [](double each) { return std::isfinite(each); });
}

std::vector<Vector4> DrawGeometry::decode(size_t column) const {
  const api::Format& format = *api::findFormat(VkFormat(columns[column].format));
  std::vector<Vector4> decoded(vertexCount(), {0, 0, 0, 1});
  if (decoded.empty()) return decoded;
  Bytes packed(decoded.size() * format.blockBytes);
  for (size_t vertex = 0; vertex < decoded.size(); ++vertex)
    if (const uint8_t* value = valueOf(vertex, column))
      std::memcpy(&packed[vertex * format.blockBytes], value, format.blockBytes);
  for (size_t index = 0; index < format.components.size(); ++index) {
    const size_t axis = std::string_view("RGBA").find(format.components[index].name);
    if (axis == std::string_view::npos) continue;
    const std::vector<double> numbers =
        image::componentOf(format.format, {uint32_t(decoded.size()), 1, 1}, packed, index);
    for (size_t vertex = 0; vertex < numbers.size(); ++vertex)
      decoded[vertex][axis] = valueOf(vertex, column) ? numbers[vertex] : NAN;
  }
  return decoded;
}

uint32_t DrawGeometry::columnNamed(const std::string& name) const {
  std::string names;
  for (uint32_t column = 0; column < columns.size(); ++column) {
    if (columns[column].name == name) return column;
    names += text("{}\"{}\"", column ? ", " : "", columns[column].name);
  }
  fail(ErrorCode::InvalidParams, "the draw has no {} \"{}\": it has {}", outputs ? "output" : "input", name,
       names.empty() ? "none" : names);
}

std::shared_ptr<const DrawGeometry> readGeometry(Context& context, Session& session, const std::string& node,
                                                 protocol::GeometrySide side, const protocol::GeometryScope& scope) {
  const model::Tree& tree = session.model().tree();
  engine::GeometryTask task{.draw = tree.find(node),
                            .outputs = side == protocol::GeometrySide::Outputs,
                            .drawIndex = scope.drawIndex,
                            .instance = scope.instance};
  task.mostVertices = scope.maxVertices.value_or(task.mostVertices);
  if (task.outputs) task.view = scope.view;
  if (tree[task.draw].kind != model::NodeKind::Draw)
    fail(ErrorCode::InvalidParams, "only a draw has geometry, and \"{}\" is a {}", node,
         model::nameOf(tree[task.draw].kind));
  const std::optional<std::string> position = task.outputs ? std::nullopt : scope.position;

  const Monitor& monitor = context.beginLongWork();
  Kept& kept = session.state<Kept>();
  const auto turn = awaitTurn(kept.turn, monitor);
  const std::string device = session.device();
  const auto known = std::ranges::find_if(kept.entries, [&](const Kept::Entry& each) {
    return each.device == device && each.task == task && each.position == position;
  });
  if (known != kept.entries.end()) {
    kept.entries.splice(kept.entries.begin(), kept.entries, known);
    return known->geometry;
  }

  auto geometry = std::make_shared<DrawGeometry>();
  std::vector<std::string> warnings;
  static_cast<engine::GeometryResult&>(*geometry) = engine::runTask(*session.worker(), task, monitor, &warnings);
  geometry->draw = task.draw;
  geometry->outputs = task.outputs;
  for (std::string& warning : allWarnings(session.model(), warnings))
    if (!std::ranges::count(geometry->warnings, warning)) geometry->warnings.push_back(std::move(warning));
  if (position) geometry->position = geometry->columnNamed(*position);
  findFaults(*geometry);

  // If the device was changed meanwhile, it is not known which one this came from.
  if (device == session.device()) kept.entries.push_front({device, task, position, geometry});
  size_t vertices = 0;
  for (const Kept::Entry& each : kept.entries) vertices += each.geometry->vertexCount();
  for (; kept.entries.size() > kMostKept || (kept.entries.size() > 1 && vertices > kMostKeptVertices);
       kept.entries.pop_back())
    vertices -= kept.entries.back().geometry->vertexCount();
  return geometry;
}

}  // namespace vkscope::plugins::inspector
