#include "replay/spirv/control_flow.h"

#include <algorithm>
#include <set>

#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

bool endsBlock(SpvOp op) {
  return (op >= SpvOpBranch && op <= SpvOpUnreachable) ||
         (mayEndInvocation(op) && op != SpvOpDemoteToHelperInvocation && op != SpvOpReportIntersectionKHR);
}

// The ids of the functions in which an invocation may end, or in whose callees.
std::set<uint32_t> endingFunctions(const Module& module) {
  std::multimap<uint32_t, uint32_t> callers;
  Words found;
  uint32_t function = 0;
  for (const Instruction& each : module.functions) {
    if (each.op == SpvOpFunction) function = each[1];
    if (each.op == SpvOpFunctionCall) callers.emplace(each[2], function);
    if (mayEndInvocation(each.op)) found.push_back(function);
  }
  std::set<uint32_t> ending;
  while (!found.empty()) {
    const uint32_t callee = found.back();
    found.pop_back();
    if (!ending.insert(callee).second) continue;
    for (auto [call, end] = callers.equal_range(callee); call != end; ++call) found.push_back(call->second);
  }
  return ending;
}

Words targetsOf(const Instruction& last, const Types& types) {
  if (last.op == SpvOpBranch) return {last[0]};
  if (last.op == SpvOpBranchConditional) return {last[1], last[2]};
  Words targets;
  const size_t step = last.op == SpvOpSwitch && types.typeOf(last[0])[1] == 64 ? 3 : 2;
  for (size_t i = 1; last.op == SpvOpSwitch && i < last.operands.size(); i += step) targets.push_back(last[i]);
  return targets;
}

void cutIntoBlocks(const Module& module, ControlFlow& flow) {
  const std::set<uint32_t> ending = endingFunctions(module);
  std::vector<ControlFlow::Block>& blocks = flow.blocks;
  bool open = false;
  uint32_t begun = 0;  // A function is listed with its first block.
  const auto begin = [&](size_t first, size_t body) {
    blocks.push_back({.function = flow.functions.size() - 1, .first = first, .body = body, .end = body});
    flow.functions.back().endBlock = blocks.size();
    open = true;
  };
  for (size_t index = 0; index < module.functions.size(); ++index) {
    const Instruction& each = module.functions[index];
    if (each.op == SpvOpFunction) {
      begun = each[1];
      open = false;
    } else if (each.op == SpvOpLabel) {
      if (flow.functions.empty() || flow.functions.back().id != begun)
        flow.functions.push_back({begun, "%" + std::to_string(begun), blocks.size()});
      begin(index, index + 1);
    } else if (open) {
      ControlFlow::Block& block = blocks.back();
      block.end = index + 1;
      if (each.op == SpvOpPhi || each.op == SpvOpVariable) block.body = index + 1;
      block.mayLeave = each.op == SpvOpReturn || each.op == SpvOpReturnValue || mayEndInvocation(each.op) ||
                       (each.op == SpvOpFunctionCall && ending.contains(each[2]));
      open = !endsBlock(each.op);
      if (open && block.mayLeave) {
        block.successors = {blocks.size()};
        begin(index + 1, index + 1);
      }
    }
  }
}

void joinBlocks(const Module& module, ControlFlow& flow) {
  const Types types(module);
  std::unordered_map<uint32_t, size_t> labelled;
  for (size_t index = 0; index < flow.blocks.size(); ++index) {
    const ControlFlow::Block& block = flow.blocks[index];
    if (block.first < block.end && module.functions[block.first].op == SpvOpLabel)
      labelled[module.functions[block.first][0]] = index;
  }
  for (ControlFlow::Block& block : flow.blocks) {
    for (size_t index = block.first; index < block.end; ++index) {
      const Instruction& each = module.functions[index];
      if (each.op == SpvOpFunctionCall)
        if (const std::optional<size_t> callee = flow.functionWithId(each[2])) block.callees.push_back(*callee);
      if ((each.op == SpvOpLoopMerge || each.op == SpvOpSelectionMerge) && labelled.contains(each[0])) {
        block.merge = labelled[each[0]];
        block.isLoopHeader = each.op == SpvOpLoopMerge;
      }
      for (const uint32_t target : targetsOf(each, types))
        if (labelled.contains(target) && !std::ranges::count(block.successors, labelled[target]))
          block.successors.push_back(labelled[target]);
    }
  }
}

}  // namespace

bool mayEndInvocation(SpvOp op) {
  return op == SpvOpKill || op == SpvOpTerminateInvocation || op == SpvOpDemoteToHelperInvocation ||
         op == SpvOpIgnoreIntersectionKHR || op == SpvOpTerminateRayKHR || op == SpvOpReportIntersectionKHR ||
         op == SpvOpEmitMeshTasksEXT;
}

ControlFlow::ControlFlow(const Module& module) {
  cutIntoBlocks(module, *this);
  joinBlocks(module, *this);
  for (const Instruction& each : module.declarations) {
    if (each.op != SpvOpEntryPoint && each.op != SpvOpName) continue;
    const std::optional<size_t> function = functionWithId(each[each.op == SpvOpName ? 0 : 1]);
    if (!function) continue;
    const std::string_view name = stringAt(each, each.op == SpvOpName ? 1 : 2);
    if (each.op == SpvOpEntryPoint) entryPoints.push_back({SpvExecutionModel(each[0]), std::string(name), *function});
    // glslang puts the parameters' types after the name.
    if (!name.empty()) functions[*function].name = name.substr(0, name.find('('));
  }
}

std::optional<size_t> ControlFlow::functionWithId(uint32_t id) const {
  const auto found = std::ranges::find(functions, id, &Function::id);
  return found == functions.end() ? std::nullopt : std::optional<size_t>(found - functions.begin());
}

std::vector<size_t> ControlFlow::reachedFrom(size_t function) const {
  std::vector<size_t> order;
  std::vector<bool> entered(functions.size());
  // The second of a pair says that the function's callees have been listed.
  std::vector<std::pair<size_t, bool>> waiting{{function, false}};
  while (!waiting.empty()) {
    const auto [next, ready] = waiting.back();
    waiting.pop_back();
    if (ready) order.push_back(next);
    if (entered[next]) continue;
    entered[next] = true;
    waiting.emplace_back(next, true);
    for (size_t block = functions[next].firstBlock; block < functions[next].endBlock; ++block)
      for (const size_t callee : blocks[block].callees) waiting.emplace_back(callee, false);
  }
  return order;
}

std::vector<size_t> ControlFlow::instructionsFrom(size_t function) const {
  std::vector<size_t> all;
  for (const size_t reached : reachedFrom(function))
    for (size_t block = functions[reached].firstBlock; block < functions[reached].endBlock; ++block)
      for (size_t index = blocks[block].first; index < blocks[block].end; ++index) all.push_back(index);
  return all;
}

std::optional<size_t> ControlFlow::entryOf(SpvExecutionModel model, std::string_view name) const {
  for (const EntryPoint& each : entryPoints)
    if (each.model == model && each.name == name) return each.function;
  return std::nullopt;
}

}  // namespace vkscope::spirv
