// Cuts tiles from the mask of a draw, which is kept so that panning replays nothing.
#include <algorithm>
#include <array>

#include "plugins/inspector/inspector.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/picture_cache.h"
#include "plugins/sdk/pictures.h"
#include "protocol/parts/overlays.h"
#include "replay/engine/overlay.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::inspector {
namespace {

using engine::OverlayKind;
using engine::OverlayMask;

struct Drawn {
  OverlayMask mask;
  std::vector<std::string> warnings;
  uint64_t passed = 0;
  uint64_t failed = 0;
  std::optional<std::vector<uint32_t>> middle;

  uint64_t bytes() const { return mask.pixels.size(); }
};

std::optional<std::vector<uint32_t>> middleOf(const OverlayMask& mask, uint64_t passed) {
  const auto eachPassed = [&](const auto& visit) {
    for (uint32_t y = 0; y < mask.height; ++y)
      for (uint32_t x = 0; x < mask.width; ++x)
        if (mask.pixels[(size_t{y} * mask.width) + x] & OverlayMask::kPassed) visit(x, y);
  };
  if (passed == 0) return std::nullopt;
  std::array<double, 2> mean{};
  eachPassed([&](uint32_t x, uint32_t y) { mean = {mean[0] + x, mean[1] + y}; });
  for (double& each : mean) each /= static_cast<double>(passed);
  std::vector<uint32_t> nearest;
  double least = 0;
  eachPassed([&](uint32_t x, uint32_t y) {
    const double distance = ((x - mean[0]) * (x - mean[0])) + ((y - mean[1]) * (y - mean[1]));
    if (!nearest.empty() && distance >= least) return;
    nearest = {x, y};
    least = distance;
  });
  return nearest;
}

Drawn drawMask(Session& session, const engine::OverlayTask& task, const Monitor& monitor) {
  std::vector<std::string> warnings;
  Drawn drawn{engine::runTask(*session.worker(), task, monitor, &warnings)};
  drawn.warnings = allWarnings(session.model(), warnings);
  for (const uint8_t pixel : drawn.mask.pixels)
    if (pixel) ++(pixel & OverlayMask::kPassed ? drawn.passed : drawn.failed);
  drawn.middle = middleOf(drawn.mask, drawn.passed);
  return drawn;
}

using Color = std::array<uint8_t, 4>;

struct Style {
  OverlayKind kind;
  Color passed{0x30, 0xe0, 0x70, 0xff};
  Color failed{0xe0, 0x20, 0x30, 0xff};
};

Style styleOf(protocol::Overlay overlay) {
  switch (overlay) {
    case protocol::Overlay::Touched: return {OverlayKind::Touched, {0xff, 0x90, 0x20, 0xff}, {0x30, 0x60, 0xe0, 0xff}};
    case protocol::Overlay::Wireframe: return {OverlayKind::Wireframe, {0xe0, 0xff, 0x20, 0xff}};
    case protocol::Overlay::DepthTest: return {OverlayKind::DepthTest};
    default: return {OverlayKind::StencilTest};
  }
}

image::Picture paint(const OverlayMask& mask, uint32_t left, uint32_t top,
                     const protocol::GetOverlayTileParams& params) {
  const auto step = static_cast<uint32_t>(params.step);
  const auto columns = static_cast<uint32_t>(std::min<uint64_t>(mask.width - left, uint64_t{params.width} * step));
  const auto rows = static_cast<uint32_t>(std::min<uint64_t>(mask.height - top, uint64_t{params.height} * step));
  image::Picture picture{(columns + step - 1) / step, (rows + step - 1) / step};
  Bytes reduced(size_t{picture.width} * picture.height);
  for (size_t y = 0; y < rows; ++y)
    for (size_t x = 0; x < columns; ++x)
      reduced[(y / step * picture.width) + (x / step)] |= mask.pixels[((top + y) * mask.width) + left + x];

  const Style style = styleOf(params.overlay);
  picture.rgba.resize(reduced.size() * sizeof(Color));
  for (size_t i = 0; i < reduced.size(); ++i)
    if (reduced[i])
      std::ranges::copy(reduced[i] & OverlayMask::kPassed ? style.passed : style.failed,
                        &picture.rgba[i * sizeof(Color)]);
  return picture;
}

protocol::OverlayTile getOverlayTile(Context& context, const protocol::GetOverlayTileParams& params) {
  Session& session = context.session(params.trace);
  const model::NodeIndex draw = session.model().tree().find(params.node);
  if (session.model().tree()[draw].kind != model::NodeKind::Draw)
    fail(ErrorCode::InvalidParams, "\"{}\" is not a draw, and only a draw has overlays", params.node);
  const std::vector<uint32_t> pixel = params.pixel.value_or(std::vector<uint32_t>(2));
  if (pixel.size() != 2)
    fail(ErrorCode::InvalidParams, "\"pixel\" must be [x, y], not {}", counted(pixel.size(), "number"));

  const engine::OverlayTask task{draw, styleOf(params.overlay).kind, params.layer.value_or(0), params.sample};
  const Monitor& monitor = context.beginLongWork();
  const auto drawn = session.state<PictureCache>().get<Drawn>(session, task, monitor,
                                                              [&] { return drawMask(session, task, monitor); });
  const OverlayMask& mask = drawn->mask;
  if (!mask.unavailable.empty()) return {.unavailable = mask.unavailable};
  if (pixel[0] >= mask.width || pixel[1] >= mask.height)
    fail(ErrorCode::InvalidParams, "pixel [{}, {}] is outside the draw's framebuffer, which is {}×{}", pixel[0],
         pixel[1], mask.width, mask.height);
  return {.picture = describePicture(paint(mask, pixel[0], pixel[1], params)),
          .width = mask.width,
          .height = mask.height,
          .passed = drawn->passed,
          .failed = drawn->failed,
          .middle = drawn->middle,
          .notes = mask.notes,
          .warnings = drawn->warnings};
}

}  // namespace

void addOverlayMethods(Methods& methods) { methods.add<protocol::GetOverlayTile>(getOverlayTile); }

}  // namespace vkscope::plugins::inspector
