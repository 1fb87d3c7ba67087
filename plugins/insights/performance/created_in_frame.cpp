#include <algorithm>

#include "plugins/insights/performance/pacing.h"
#include "replay/api/structures.h"

namespace vkscope::plugins::insights {
namespace {

// Libraries exist so that this can be done just before a draw.
bool onlyLinks(const state::Object& pipeline) {
  const auto* call = pipeline.creation.get<api::CreateGraphicsPipelines>();
  if (!call) return false;
  const VkGraphicsPipelineCreateInfo& info = call->pCreateInfos[pipeline.index];
  if (info.stageCount > 0 || (info.flags & VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT)) return false;
  return (info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) ||
         api::findChained<VkPipelineLibraryCreateInfoKHR>(info.pNext,
                                                          VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
}

struct Made {
  NodeIndex call = kRoot;
  const state::Object* object = nullptr;
};

// A trace does not say which thread made a call. A frame that binds the pipeline has surely waited for it.
void reportPipeline(const Model& model, const Made& made, bool bound, Findings& findings) {
  const std::string name = mention(model, made.object->id);
  findings.add({.node = made.call,
                .resource = made.object->id,
                .message = bound ? text("The pipeline {} is created in the frame that uses it, which has to wait while "
                                        "the driver compiles it.",
                                        name)
                                 : text("The pipeline {} is created inside a frame. Unless another thread does that, "
                                        "the frame waits while the driver compiles it.",
                                        name),
                .severity = bound ? Severity::Warning : Severity::Note,
                .key = bound ? "pipeline" : "pipeline for later",
                .fold = Fold::SameKey});
}

// A pool has to grow now and then, but not to give its memory straight back.
void reportMemory(const Model& model, const Made& made, bool freed, Findings& findings) {
  const uint64_t bytes = made.object->creation.as<api::AllocateMemory>().pAllocateInfo->allocationSize;
  findings.add({.node = made.call,
                .resource = made.object->id,
                .message = text("The memory {} ({}) is allocated inside a frame{}. The kernel may take milliseconds "
                                "to do that.",
                                mention(model, made.object->id), humanBytes(bytes),
                                freed ? ", and freed again within three frames" : ""),
                .severity = freed ? Severity::Warning : Severity::Note,
                .key = freed ? "short-lived memory" : "memory",
                .fold = Fold::SameKey});
}

// Memory that is imported is not allocated, and an exported allocation cannot come from a pool.
bool isShared(const state::Object& memory) {
  const void* chain = memory.creation.as<api::AllocateMemory>().pAllocateInfo->pNext;
  return api::findChained<VkExportMemoryAllocateInfo>(chain, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) ||
         api::findChained<VkImportMemoryFdInfoKHR>(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR) ||
         api::findChained<VkImportMemoryHostPointerInfoEXT>(chain,
                                                            VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
}

void checkCreatedInFrame(const Analysis& analysis, Findings& findings) {
  constexpr uint32_t kFramesInFlight = 3;
  const Model& model = analysis.model();
  const model::Tree& tree = model.tree();
  std::vector<Made> all;
  std::set<std::pair<NodeIndex, Id>> bound;  // By frame.
  std::map<Id, NodeIndex> freedIn;
  for (const NodeIndex frame : analysis.derived<Pacing>().steadyFrames) {
    for (NodeIndex node = frame; node < tree[frame].end; ++node) {
      if (tree[node].kind != model::NodeKind::Call) continue;
      const api::Record& call = tree[node].call;
      if (const auto* bind = call.get<api::CmdBindPipeline>()) bound.emplace(frame, api::idOf(bind->pipeline));
      if (const auto* freeing = call.get<api::FreeMemory>()) freedIn[api::idOf(freeing->memory)] = frame;
      if (api::callOf(call.call).role != api::Role::Create) continue;
      for (const Id id : api::outputsOf(call).handles)
        if (const state::Object* object = model.find(id)) all.push_back({node, object});
    }
  }

  for (const Made& made : all) {
    const NodeIndex frame = frameAround(tree, made.call);
    if (made.object->type == VK_OBJECT_TYPE_PIPELINE && !onlyLinks(*made.object))
      reportPipeline(model, made, bound.contains({frame, made.object->id}), findings);
    if (made.object->creation.call != api::CallId::AllocateMemory || isShared(*made.object)) continue;
    const auto freed = freedIn.find(made.object->id);
    reportMemory(model, made,
                 freed != freedIn.end() && tree[freed->second].number - tree[frame].number <= kFramesInFlight,
                 findings);
  }
}

}  // namespace

extern const Rule kCreatedInFrame{
    .id = "created-in-frame",
    .category = Category::Performance,
    .problem =
        "A pipeline is compiled, or memory is allocated, inside a frame. The first frame, those around a new "
        "swapchain, and quick links of pipeline libraries are not judged.",
    .advice = "Create pipelines ahead of time or on another thread, and take memory from a pool that outlasts frames.",
    .check = checkCreatedInFrame,
};

}  // namespace vkscope::plugins::insights
