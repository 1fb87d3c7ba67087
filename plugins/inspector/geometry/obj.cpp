#include "plugins/inspector/geometry/obj.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "plugins/inspector/geometry/draw_geometry.h"
#include "plugins/sdk/terms.h"
#include "replay/api/formats.h"

namespace vkscope::plugins {
namespace {

using inspector::DrawGeometry;
using inspector::Vector4;

constexpr uint32_t kMostVertices = 1U << 22U;

// The first input with one of these words in its name; else nothing.
std::vector<Vector4> attributeLike(const DrawGeometry& geometry, std::initializer_list<std::string_view> words,
                                   size_t components) {
  for (size_t column = 0; column < geometry.columns.size() && !geometry.outputs; ++column) {
    const std::string name = fold(geometry.columns[column].name);
    if (column == geometry.position ||
        api::findFormat(VkFormat(geometry.columns[column].format))->components.size() < components ||
        std::ranges::none_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; }))
      continue;
    std::vector<Vector4> values = geometry.decode(column);
    for (Vector4& value : values) value = inspector::isFinite(value) ? value : Vector4{};
    return values;
  }
  return {};
}

class ObjWriter {
 public:
  explicit ObjWriter(const DrawGeometry& geometry)
      : geometry_(geometry),
        hasFaces_(geometry.assembly == engine::Assembly::Triangles),
        uvs_(hasFaces_ ? attributeLike(geometry, {"uv", "texcoord", "texturecoord"}, 2) : std::vector<Vector4>()),
        normals_(hasFaces_ ? attributeLike(geometry, {"normal"}, 3) : std::vector<Vector4>()) {}

  // False for a primitive that has no place in three dimensions.
  bool add(std::span<const uint32_t> corners) {
    const auto isPlaced = [&](uint32_t vertex) {
      const auto [x, y, z, w] = geometry_.positions[vertex];
      return w > 0 && inspector::isFinite({float(x / w), float(y / w), float(z / w), w});
    };
    if (!std::ranges::all_of(corners, isPlaced)) return false;
    std::string element = hasFaces_ ? "f" : geometry_.assembly == engine::Assembly::Lines ? "l" : "p";
    for (const uint32_t vertex : corners) {
      const std::string number = text("{}", numberOf(vertex));
      element += " " + number;
      if (!uvs_.empty() || !normals_.empty()) element += "/" + (uvs_.empty() ? "" : number);
      if (!normals_.empty()) element += "/" + number;
    }
    // Instances mostly repeat their inputs.
    if (geometry_.outputs || written_.insert(element).second) elements_ += element + "\n";
    return true;
  }

  std::string finish() const { return vertices_ + elements_; }

 private:
  // Equal vertices are joined, so that a modeller finds a surface.
  size_t numberOf(uint32_t vertex) {
    const auto [x, y, z, w] = geometry_.positions[vertex];
    std::string lines = text("v {} {} {}\n", float(x / w), float(y / w), float(z / w));
    if (!uvs_.empty()) lines += text("vt {} {}\n", float(uvs_[vertex][0]), float(uvs_[vertex][1]));
    if (!normals_.empty())
      lines +=
          text("vn {} {} {}\n", float(normals_[vertex][0]), float(normals_[vertex][1]), float(normals_[vertex][2]));
    const auto [place, isNew] = numbers_.try_emplace(std::move(lines), numbers_.size() + 1);
    if (isNew) vertices_ += place->first;
    return place->second;
  }

  const DrawGeometry& geometry_;
  bool hasFaces_;
  std::vector<Vector4> uvs_;
  std::vector<Vector4> normals_;
  std::unordered_map<std::string, size_t> numbers_;
  std::unordered_set<std::string> written_;
  std::string vertices_;
  std::string elements_;
};

}  // namespace

Saving saveObj(Context& context, const protocol::SaveResourceParams& params) {
  const std::string side = fold(params.resource);
  if (side != "inputs" && side != "outputs")
    fail(ErrorCode::InvalidParams,
         "an .obj file holds a draw's geometry: name \"inputs\" or \"outputs\" in place of \"{}\"", params.resource);
  if (!params.at) fail(ErrorCode::InvalidParams, "say which draw's {} to save, with --at", side);
  const auto geometry =
      inspector::readGeometry(context, context.session(params.trace), *params.at,
                              side == "inputs" ? protocol::GeometrySide::Inputs : protocol::GeometrySide::Outputs,
                              {.maxVertices = kMostVertices});
  if (!geometry->unavailable.empty()) fail(ErrorCode::Unsupported, "{}", geometry->unavailable);
  if (!geometry->position)
    fail(ErrorCode::InvalidParams, "none of the draw's {} is a position{}", side,
         geometry->outputs ? "" : ": save its \"outputs\"");

  ObjWriter writer(*geometry);
  size_t leftOut = 0;
  for (size_t primitive = 0; primitive < geometry->primitiveCount(); ++primitive)
    leftOut += writer.add(geometry->cornersOf(primitive)) ? 0 : 1;
  const std::string obj = writer.finish();
  Saving saving{{obj.begin(), obj.end()}, {.resource = side, .resourceId = side, .warnings = geometry->warnings}};
  std::ranges::copy(geometry->notes, std::back_inserter(saving.saved.warnings));
  if (leftOut)
    saving.saved.warnings.push_back(text("The file leaves out {} with a position that is not finite{}.",
                                         counted(leftOut, "primitive"),
                                         geometry->outputs ? " or is behind the eye" : ""));
  return saving;
}

}  // namespace vkscope::plugins
