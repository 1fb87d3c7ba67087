// Observes which elements of descriptor arrays, and which bytes behind device addresses, a run really reaches.
#pragma once

#include "replay/engine/probe.h"
#include "replay/model/observed.h"

namespace vkscope::engine {

// The replayer must outlive it.
class AccessProbe final : public Probe {
 public:
  // With `only`, it observes that action alone, and also the descriptors that are in no array.
  explicit AccessProbe(std::optional<model::NodeIndex> only = std::nullopt);
  AccessProbe(const AccessProbe&) = delete;
  AccessProbe& operator=(const AccessProbe&) = delete;
  ~AccessProbe() override;

  // What has run since the last call.
  model::Observed take() { return std::exchange(observed_, {}); }

  void beforeBatch(const BatchContext& context, const model::Step& batch) override;
  void afterBatch(const BatchContext& context, const model::Step& batch) override;
  void afterPass(Recording& recording, model::NodeIndex pass) override;
  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex action) override;
  void afterAction(Recording& recording, model::NodeIndex action) override;

 private:
  class OnDevice;

  std::optional<model::NodeIndex> only_;
  model::Observed observed_;
  std::map<api::Id, std::unique_ptr<OnDevice>> devices_;
  OnDevice* current_ = nullptr;
};

}  // namespace vkscope::engine
