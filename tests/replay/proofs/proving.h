// Proves fixes of a scene through the real worker. Any validation error in its replays fails the test.
#pragma once

#include "replay/engine/worker.h"
#include "tests/scenes/own_worker.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {

using Edits = std::vector<engine::Edit>;

class Proving {
 public:
  explicit Proving(Scene& scene) : model(File::openToRead(scene.capture())) {}
  Proving(const Proving&) = delete;
  Proving& operator=(const Proving&) = delete;
  // No edit may show in a later replay.
  ~Proving() {
    const engine::Verification verification = worker.verify({});
    CHECK(verification.mismatches.empty());
    checkNoValidationError(verification);
  }

  // "identical", or the verdict and its reason.
  std::string operator()(const Edits& edits) {
    constexpr std::array kWords{"identical", "differs: ", "inconclusive: ", "cannot apply: "};
    const engine::Proof proof = worker.run({.prove = engine::ProofRequest{{{edits}}, 1}}, {}).proofs.at(0);
    return kWords.at(static_cast<size_t>(proof.verdict)) + proof.reason;
  }

  api::Id id(const std::string& name) const { return idOfResource(model, name); }
  // The first with that label.
  model::NodeIndex pass(const std::string& label) const {
    return nodes([&](model::NodeIndex node) {
             return model.tree()[node].kind == model::NodeKind::Pass && model.tree().label(node) == label;
           })
        .at(0);
  }
  std::vector<model::NodeIndex> calls(api::CallId call) const {
    return nodes(
        [&](model::NodeIndex node) { return model.tree()[node].isLeaf() && model.tree()[node].call.call == call; });
  }

  model::Model model;
  engine::Worker worker{&model, {.validate = true}};

 private:
  std::vector<model::NodeIndex> nodes(const std::function<bool(model::NodeIndex)>& wanted) const {
    std::vector<model::NodeIndex> found;
    for (model::NodeIndex node = 0; node < model.tree().size(); ++node)
      if (wanted(node)) found.push_back(node);
    return found;
  }
};

// As doctest::Contains wants it.
inline doctest::String said(const std::string& verdict) { return verdict.c_str(); }

}  // namespace vkscope::scenes
