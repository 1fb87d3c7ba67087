// Finds the few draws of a pass that rasterise a pixel, whatever their tests would then do with it.
#pragma once

#include "replay/engine/draw_variant.h"
#include "replay/engine/pixel_sites.h"
#include "replay/engine/task_runner.h"

namespace vkscope::engine {

// Lets every primitive at the pixel reach the fragment shader, and nothing be written.
DrawChanges uncovering(const ReplayDevice& device, const PixelPlace& place);

// How the commands of a pass may depend on those that miss the pixel.
struct Dependence {
  bool stores = false;    // A draw writes to a buffer or a storage image.
  bool readsOwn = false;  // A shader reads what the pass writes.
};

// Those of `draws` that cover the pixel, and those that cannot be asked.
std::vector<const PixelSite*> drawsCovering(const TaskContext& context, DrawVariants& variants, const PixelPlace& place,
                                            const model::Unit& pass, std::vector<const PixelSite*> draws,
                                            Dependence dependence);

}  // namespace vkscope::engine
