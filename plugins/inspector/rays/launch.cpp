#include "plugins/inspector/rays/launch.h"

#include <cstring>

#include "plugins/sdk/pipelines.h"
#include "replay/api/structures.h"
#include "replay/model/command_state.h"
#include "replay/spirv/types.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::plugins::inspector::rays {
namespace {

using state::kGroupHandleBytes;

constexpr uint64_t kMostRecordBytes = 4096;
constexpr size_t kMostGroups = 1 << 20;

const model::Step& batchOf(const model::Model& model, model::NodeIndex node) {
  const model::Step* batch = model::batchAround(model, node);
  if (!batch) model.reader().damaged("it has a command outside any submit");
  return *batch;
}

template <class T>
T readValue(const Addressed& memory, uint64_t address) {
  T value;
  std::memcpy(&value, memory.read({{address, sizeof value}}).data(), sizeof value);
  return value;
}

Launch::Kind kindOf(VkShaderStageFlagBits stage) {
  if (stage == VK_SHADER_STAGE_RAYGEN_BIT_KHR) return Launch::kRayGeneration;
  if (stage == VK_SHADER_STAGE_MISS_BIT_KHR) return Launch::kMiss;
  return stage == VK_SHADER_STAGE_CALLABLE_BIT_KHR ? Launch::kCallable : Launch::kHit;
}

}  // namespace

bool tracesRays(const model::Node& node) {
  const api::CallId call = node.call.call;
  return node.isLeaf() && (call == api::CallId::CmdTraceRaysKHR || call == api::CallId::CmdTraceRaysIndirectKHR ||
                           call == api::CallId::CmdTraceRaysIndirect2KHR);
}

Launch::Launch(Reading& reading, model::NodeIndex node)
    : memory_(reading, batchOf(reading.session.model(), node), node) {
  const model::Model& model = reading.session.model();
  const Pipeline* used = reading.session.state<Pipelines>().usedBy(node);
  if (!used) model.reader().damaged("it traces rays with no ray tracing pipeline");
  pipeline_ = used->objects[0];
  shaders_ = shadersOf(model, pipeline_);
  addGroups(model, pipeline_);
  findRegions(model.tree()[node].call);
}

void Launch::findRegions(const api::Record& call) {
  std::array<VkStridedDeviceAddressRegionKHR, kKinds> given{};
  const auto take = [&](const auto& from) {
    given = {*from.pRaygenShaderBindingTable, *from.pMissShaderBindingTable, *from.pHitShaderBindingTable,
             *from.pCallableShaderBindingTable};
  };
  if (const auto* direct = call.get<api::CmdTraceRaysKHR>()) {
    take(*direct);
    size_ = {direct->width, direct->height, direct->depth};
  } else if (const auto* indirect = call.get<api::CmdTraceRaysIndirectKHR>()) {
    take(*indirect);
    size_ = readValue<VkExtent3D>(memory_, indirect->indirectDeviceAddress);
  } else {
    const auto all = readValue<VkTraceRaysIndirectCommand2KHR>(
        memory_, call.as<api::CmdTraceRaysIndirect2KHR>().indirectDeviceAddress);
    given = {{{all.raygenShaderRecordAddress, all.raygenShaderRecordSize, all.raygenShaderRecordSize},
              {all.missShaderBindingTableAddress, all.missShaderBindingTableStride, all.missShaderBindingTableSize},
              {all.hitShaderBindingTableAddress, all.hitShaderBindingTableStride, all.hitShaderBindingTableSize},
              {all.callableShaderBindingTableAddress, all.callableShaderBindingTableStride,
               all.callableShaderBindingTableSize}}};
    size_ = {all.width, all.height, all.depth};
  }

  for (size_t kind = 0; kind < kKinds; ++kind) {
    const auto& [address, stride, size] = given[kind];
    const auto place = address && size ? memory_.addresses().find(address) : std::nullopt;
    if (!place) continue;
    const uint64_t held = std::min(size, place->bytes.size);
    // With a stride of zero, every index is the first record.
    uint64_t records = 0;
    if (held >= kGroupHandleBytes) records = stride ? ((held - kGroupHandleBytes) / stride) + 1 : 1;
    regions_[kind] = {address, stride, held, records, place->buffer, place->bytes.offset};
  }
}

void Launch::addGroups(const model::Model& model, api::Id pipeline) {
  const auto* creation = model.creationOf<api::CreateRayTracingPipelinesKHR>(pipeline);
  if (!creation || groups_.size() > kMostGroups) model.reader().damaged("a ray tracing pipeline cannot be linked");
  const VkRayTracingPipelineCreateInfoKHR& info = creation->pCreateInfos[model.find(pipeline)->index];
  const auto stages = api::items(info.pStages, info.stageCount);
  const size_t first = groups_.size();
  for (const VkRayTracingShaderGroupCreateInfoKHR& given : api::items(info.pGroups, info.groupCount)) {
    Group& group = groups_.emplace_back();
    for (const uint32_t stage :
         {given.generalShader, given.intersectionShader, given.anyHitShader, given.closestHitShader}) {
      if (stage >= stages.size()) continue;
      // Each stage of a record has a copy of its own of the entry point's name.
      const auto shader = std::ranges::find(shaders_, stages[stage].pName,
                                            [](const NamedShader& each) { return each.stage.entryPoint.data(); });
      if (shader != shaders_.end()) group.shaders.push_back(&*shader);
      group.kind = kindOf(stages[stage].stage);
    }
  }
  if (info.pLibraryInfo)
    for (VkPipeline library : api::items(info.pLibraryInfo->pLibraries, info.pLibraryInfo->libraryCount))
      if (api::idOf(library) < pipeline) addGroups(model, api::idOf(library));

  const ByteSpan handles = model.groupHandlesOf(pipeline);
  for (size_t i = 0; i < std::min(handles.size() / kGroupHandleBytes, groups_.size() - first); ++i)
    groups_[first + i].handles.push_back(handles.subspan(i * kGroupHandleBytes, kGroupHandleBytes));
}

std::vector<Bytes> Launch::records(Kind kind, uint64_t first, uint64_t count) const {
  const Region& in = regions_[kind];
  const uint64_t each = std::clamp<uint64_t>(in.stride ? in.stride : in.size, kGroupHandleBytes, kMostRecordBytes);
  std::vector<state::Range> ranges;
  for (uint64_t index = first; index < in.records && index - first < count; ++index)
    ranges.push_back({in.address + (index * in.stride), std::min(each, in.size - (index * in.stride))});
  const Bytes all = memory_.read(ranges);
  std::vector<Bytes> records;
  records.reserve(ranges.size());
  for (auto next = all.begin(); const state::Range range : ranges) {
    records.emplace_back(next, next + static_cast<ptrdiff_t>(range.size));
    next += static_cast<ptrdiff_t>(range.size);
  }
  return records;
}

std::optional<uint32_t> Launch::groupOf(ByteSpan record, Kind kind) const {
  const ByteSpan handle = record.first(kGroupHandleBytes);
  if (std::ranges::count(handle, 0) == kGroupHandleBytes) return std::nullopt;
  std::optional<uint32_t> found;
  for (uint32_t index = 0; index < groups_.size(); ++index) {
    if (std::ranges::none_of(groups_[index].handles, [&](ByteSpan each) { return std::ranges::equal(each, handle); }))
      continue;
    if (groups_[index].kind == kind) return index;
    found = index;
  }
  return found;
}

std::optional<Launch::HitIndexing> Launch::hitIndexing() const {
  constexpr size_t kOffsetOperand = 3, kStrideOperand = 4;
  constexpr uint32_t kUsedBits = 0xf;
  const std::vector<Bytes> record = records(kRayGeneration, 0, 1);
  const auto group = record.empty() ? std::nullopt : groupOf(record[0], kRayGeneration);
  if (!group || groups_[*group].shaders.empty()) return std::nullopt;
  const auto module = spirv::Module::parse(groups_[*group].shaders[0]->stage.code);
  if (!module) return std::nullopt;
  const auto trace = std::ranges::find(module->functions, SpvOpTraceRayKHR, &spirv::Instruction::op);
  if (trace == module->functions.end()) return std::nullopt;
  const spirv::Types types(*module);
  const spirv::Instruction& offset = types.definitionOf((*trace)[kOffsetOperand]);
  const spirv::Instruction& stride = types.definitionOf((*trace)[kStrideOperand]);
  if (offset.op != SpvOpConstant || stride.op != SpvOpConstant) return std::nullopt;
  return HitIndexing{offset[2] & kUsedBits, stride[2] & kUsedBits};
}

}  // namespace vkscope::plugins::inspector::rays
