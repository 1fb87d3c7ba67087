#include "plugins/inspector/rays/launch.h"

#include <cstring>

#include "plugins/sdk/pipelines.h"
#include "replay/api/structures.h"
#include "replay/model/command_state.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/types.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::plugins::inspector::rays {
namespace {

using state::kGroupHandleBytes;

constexpr uint64_t kMostRecordBytes = 4096;
constexpr size_t kMostGroups = 1 << 20;
constexpr uint64_t kMostRows = 1 << 20;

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

// The module may hold other shaders too, which trace rays of their own.
const spirv::Instruction* firstTraceOf(const spirv::Module& module, const model::ShaderStage& stage) {
  const spirv::ControlFlow flow(module);
  const std::optional<size_t> entry = model::entryOf(stage, flow);
  if (!entry) return nullptr;
  std::vector<size_t> functions = flow.reachedFrom(*entry);
  std::ranges::sort(functions);
  for (const size_t function : functions)
    for (size_t block = flow.functions[function].firstBlock; block < flow.functions[function].endBlock; ++block)
      for (size_t place = flow.blocks[block].first; place < flow.blocks[block].end; ++place)
        if (module.functions[place].op == SpvOpTraceRayKHR) return &module.functions[place];
  return nullptr;
}

}  // namespace

void requirePage(uint64_t rows) {
  if (rows > kMostRows) fail(ErrorCode::InvalidParams, "one reply holds at most {} rows: give a limit", kMostRows);
}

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
  findRegions(reading, model.tree()[node].call);
}

void Launch::findRegions(Reading& reading, const api::Record& call) {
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
    if (!address || !size) continue;
    const auto place = memory_.addresses().find(address);
    if (!place) {
      reading.warn(text("The {} region is at {:#x}, which is in no buffer.", kTitles[kind], address));
      continue;
    }
    const uint64_t held = std::min(size, place->bytes.size);
    if (held < size)
      reading.warn(
          text("The {} region runs {} past the end of its buffer.", kTitles[kind], counted(size - held, "byte")));
    // With a stride of zero, every index is the first record.
    uint64_t records = 0;
    if (held >= kGroupHandleBytes) records = stride ? ((held - kGroupHandleBytes) / stride) + 1 : 1;
    regions_[kind] = {address, stride, held, records, place->buffer, place->bytes.offset};
  }
}

void Launch::addGroups(const model::Model& model, api::Id pipeline) {
  const auto* creation = model.creationOf<api::CreateRayTracingPipelinesKHR>(pipeline);
  if (!creation || groups_.size() + ++links_ > kMostGroups)
    model.reader().damaged("a ray tracing pipeline cannot be linked");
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

std::map<uint64_t, Bytes> Launch::records(Kind kind, const std::set<uint64_t>& indices) const {
  const Region& in = regions_[kind];
  const uint64_t each = std::clamp<uint64_t>(in.stride ? in.stride : in.size, kGroupHandleBytes, kMostRecordBytes);
  const auto rangeOf = [&](uint64_t index) {
    return state::Range{in.address + (index * in.stride), std::min(each, in.size - (index * in.stride))};
  };
  std::vector<state::Range> ranges(indices.size());
  std::ranges::transform(indices, ranges.begin(), rangeOf);
  const Bytes all = memory_.read(ranges);
  std::map<uint64_t, Bytes> records;
  for (ByteSpan rest = all; const uint64_t index : indices) {
    const ByteSpan record = rest.first(rangeOf(index).size);
    records[index].assign(record.begin(), record.end());
    rest = rest.subspan(record.size());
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
  if (!regions_[kRayGeneration].records) return std::nullopt;
  const auto group = groupOf(records(kRayGeneration, {0}).at(0), kRayGeneration);
  if (!group || groups_[*group].shaders.empty()) return std::nullopt;
  const model::ShaderStage& stage = groups_[*group].shaders[0]->stage;
  const auto module = spirv::Module::parse(stage.code);
  if (!module) return std::nullopt;
  const spirv::Instruction* trace = firstTraceOf(*module, stage);
  if (!trace) return std::nullopt;
  const spirv::Types types(*module);
  const spirv::Instruction& offset = types.definitionOf((*trace)[kOffsetOperand]);
  const spirv::Instruction& stride = types.definitionOf((*trace)[kStrideOperand]);
  if (offset.op != SpvOpConstant || stride.op != SpvOpConstant) return std::nullopt;
  return HitIndexing{offset[2] & kUsedBits, stride[2] & kUsedBits};
}

}  // namespace vkscope::plugins::inspector::rays
