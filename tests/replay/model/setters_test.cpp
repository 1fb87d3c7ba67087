// The commands that are run again to give a pass its state: all that still hold, and no others.
#include "replay/model/setters.h"

#include <algorithm>
#include <random>

#include "replay/model/model.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

std::vector<model::NodeIndex> nodesOfKind(const model::Tree& tree, model::NodeKind kind) {
  std::vector<model::NodeIndex> nodes;
  for (model::NodeIndex node = model::kRoot; node < tree.size(); ++node)
    if (tree[node].kind == kind) nodes.push_back(node);
  return nodes;
}

const model::Step& batchHolding(const model::Model& model, model::NodeIndex node) {
  return *std::ranges::find_if(model.steps(),
                               [&](const model::Step& step) { return step.isBatch() && node < step.end; });
}

TEST_CASE("dynamic state that is set again and again counts once for each part that it sets") {
  Scene scene;
  const Buffer buffer = scene.buffer("buffer");
  for (uint32_t turn = 1; turn <= 20; ++turn) {
    vkCmdSetStencilReference(scene.commandBuffer(), turn % 2 ? VK_STENCIL_FACE_FRONT_BIT : VK_STENCIL_FACE_BACK_BIT,
                             turn);
    vkCmdSetDepthBias(scene.commandBuffer(), float(turn), 0, 0);
  }
  scene.fill(buffer, 1);

  const model::Model model(File::openToRead(scene.capture()));
  const model::NodeIndex pass = nodesOfKind(model.tree(), model::NodeKind::Pass).at(0);
  Strings held;
  for (const model::NodeIndex setter : model::settersBefore(model.tree(), batchHolding(model, pass), pass)) {
    const api::Record& call = model.tree()[setter].call;
    if (const auto* stencil = call.get<api::CmdSetStencilReference>()) {
      held.push_back(text("face {}: {}", stencil->faceMask, stencil->reference));
    } else {
      held.push_back(text("bias {}", call.as<api::CmdSetDepthBias>().depthBiasConstantFactor));
    }
  }
  CHECK(held == Strings{"face 1: 19", "face 2: 20", "bias 20"});
}

TEST_CASE("a cursor gives each node the setters that a search from scratch does, in any order") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Buffer totals = scene.buffer("totals");
  for (uint32_t turn = 0; turn < 12; ++turn) {
    if (turn % 3 == 0) vkCmdSetDepthBias(scene.commandBuffer(), float(turn), 0, 0);
    scene.dispatch({kAccumulateShader, {storage(totals)}, {turn}});
    scene.pass().clear(target).drawRect(kLeft, kRed).drawRect(kTop, kBlue).store(target);
    if (turn == 4) scene.nextCommandBuffer();
    if (turn == 7) scene.submit();
  }

  const model::Model model(File::openToRead(scene.capture()));
  std::vector<model::NodeIndex> nodes = nodesOfKind(model.tree(), model::NodeKind::Pass);
  REQUIRE(nodes.size() == 24);
  model::SetterCursor cursor;
  std::mt19937 random(1);
  for (int round = 0; round < 4; ++round) {
    for (const model::NodeIndex node : nodes) {
      const model::Step& batch = batchHolding(model, node);
      REQUIRE(cursor.before(model.tree(), batch, node) == model::settersBefore(model.tree(), batch, node));
    }
    std::shuffle(nodes.begin(), nodes.end(), random);
  }
}

}  // namespace
}  // namespace vkscope::scenes
