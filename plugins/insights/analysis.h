// What rules read: a trace's model, and what is worked out from it, each part once and only if a rule asks.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "replay/model/data_flow.h"

namespace vkscope::model {
class MemoryAccount;
struct Synchronisation;
}  // namespace vkscope::model

namespace vkscope::plugins {
class Session;
}

namespace vkscope::plugins::insights {

// It lives as long as its session, as does all that it gives, and is safe to use from several threads.
class Analysis {
 public:
  explicit Analysis(Session& session);

  const model::Model& model() const { return model_; }
  // What commands may access. No probe run narrows it: what one run did not reach, the next frame may.
  const model::AccessTable& accesses() const;
  const model::DataFlow& flow() const;
  const model::Synchronisation& synchronisation() const;
  const model::MemoryAccount& memory() const;
  // For what the sdk keeps, such as Pipelines.
  Session& session() const { return session_; }

  // What several rules share: one of each type, made from this at the first call.
  template <class Part>
  const Part& derived() const {
    return *static_cast<const Part*>(keep(typeid(Part), [&] { return std::make_shared<Part>(*this); }));
  }

 private:
  const void* keep(std::type_index type, const std::function<std::shared_ptr<const void>()>& make) const;

  Session& session_;
  const model::Model& model_;
  mutable std::mutex mutex_;
  mutable std::map<std::type_index, std::pair<std::mutex, std::shared_ptr<const void>>> parts_;
};

}  // namespace vkscope::plugins::insights
