// Fills a model from its trace's events, checking that they agree with one another.
#pragma once

#include <set>

#include "replay/model/schedule.h"
#include "replay/model/tree_builder.h"

namespace vkscope::model {

class Importer {
 public:
  explicit Importer(Model& model);
  void run();

 private:
  void define(const api::Record& record);
  void attachCallSites(std::span<const api::Record> records);
  const std::vector<api::Record>& recordingOf(const trace::Hash& content);
  void defineResource(const state::Object& object);
  void follow(const api::Record& record, Schedule& schedule);
  void followLifetimes(const api::Record& record);
  void followEvent(const api::Record& event);
  void followAddress(const api::TraceAddress& given);
  void endAddress(Id object);
  void restoreStructure(const api::Record& event);
  void checkContents(const api::Record& event);
  void runBatches(Submit& submit, const std::vector<state::Batch>& batches);
  void runCommandBuffer(Id id, unsigned depth);
  void addStep(Id device, const api::Record& record);
  void addNote(std::string note);
  void useDevice(Id device);
  Resource& resource(Id id);

  Model& model_;
  TreeBuilder builder_;
  std::unordered_map<Id, const api::TraceDevice*> descriptions_;
  std::unordered_map<trace::Hash, std::vector<api::Record>, trace::HashKey> recordings_;
  std::unordered_map<Id, const std::vector<api::Record>*> held_;  // By each command buffer.
  std::unordered_map<Id, std::vector<Id>> boundTo_;               // Each allocation.
  std::unordered_map<Id, Id> addressed_;  // Each object that has an address now, and its device.
  std::set<std::string> noted_;
  std::set<std::string_view> hidden_;
  uint32_t nextFrame_ = 1;
  uint32_t nextSubmit_ = 1;
  size_t frameEndsLeft_ = 0;
  bool inFrame_ = false;
};

}  // namespace vkscope::model
