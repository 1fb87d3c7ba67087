// The commands that may touch a pixel, as far as the trace tells without running it.
#pragma once

#include <memory>

#include "replay/engine/pixel_history.h"
#include "replay/model/access_table.h"
#include "replay/spirv/fragment_probe.h"

namespace vkscope::engine {

// A subpass that renders to the pixel.
struct PixelSubpass {
  std::optional<uint32_t> location;  // Of a colour attachment, among those of the subpass.
  std::optional<uint32_t> output;    // The location of the shader's output that goes to it.
  std::optional<PixelPlace> depth;
  std::optional<PixelPlace> stencil;
  spirv::FragmentProbe::Layers layers = spirv::FragmentProbe::Layers::One;
  uint32_t layer = 0;  // Among those that it renders.
};

struct PixelSite {
  enum class Kind : uint8_t {
    Discard,
    Restore,  // The trace gives the image its first contents.
    Host,
    LoadClear,
    Command,  // It surely writes the pixel.
    Draw,     // To an attachment.
    Store,    // A shader may store to the image.
    Resolve,  // At the end of a subpass.
  };

  Kind kind = Kind::Discard;
  model::Position position;
  PixelEvent::Kind event = PixelEvent::Kind::Clear;
  api::Id source = 0;
  // The rest is for a draw.
  std::shared_ptr<const PixelSubpass> subpass;
  bool depthDefined = false;
  bool stencilDefined = false;
};

// In execution order, up to and including `stop`. A resolve counts once its subpass has begun, since a stop shows it.
std::vector<PixelSite> sitesOf(const model::Model& model, const model::AccessTable& table, const PixelPlace& place,
                               const model::Position& stop);

}  // namespace vkscope::engine
