#include "replay/engine/thread_task.h"

#include <algorithm>
#include <cstring>

#include "replay/engine/probe_log.h"
#include "replay/engine/probed_action.h"
#include "replay/engine/task_list.h"
#include "replay/model/stage_interface.h"

namespace vkscope::engine {
namespace {

using spirv::ThreadLog;

constexpr uint32_t kLogBytes = 16 << 20;

Threads findThreads(const TaskContext& context, const ThreadTask& task) {
  const spirv::ThreadSite& site = task.site;
  const ProbedAction action(context, task.action, task.owner, task.stage);
  ProbeLog log(action.batch.device, site.firstRecord() + kLogBytes);
  ThreadLog header{task.first, task.extent, kLogBytes / site.recordBytes()};
  log.write(0, bytesOf(&header));
  spirv::Words counts = task.iterations;
  for (uint32_t& each : counts) ++each;
  if (!counts.empty()) log.write(sizeof header, bytesOf(counts.data(), counts.size()));

  ShaderVariant variant(action.batch.objects, [&](spirv::Module& module, api::Id) {
    if (std::ranges::equal(module.words(), action.stage.code))
      spirv::probeThreads(module, model::specialisationOf(action.stage), action.identity, site, log.address());
  });
  action.run(variant);

  std::memcpy(&header, log.read({0, sizeof header}).data(), sizeof header);
  const uint32_t count = std::min(header.count, header.room);
  Threads found{.leftOut = header.count - count};
  if (count == 0) return found;
  const Bytes records = log.read({site.firstRecord(), uint64_t{count} * site.recordBytes()});
  for (size_t at = 0; at < records.size(); at += site.recordBytes()) {
    Threads::Thread& thread = found.threads.emplace_back(Threads::Thread{.words = spirv::Words(site.words)});
    std::memcpy(&thread.record, &records[at], sizeof thread.record);
    if (site.words)
      std::memcpy(thread.words.data(), &records[at + sizeof thread.record], site.words * sizeof(uint32_t));
  }
  return found;
}

}  // namespace

void addThreadTask(Tasks& tasks) { tasks.add<ThreadTask>(findThreads); }

}  // namespace vkscope::engine
