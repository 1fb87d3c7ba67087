#define SPV_ENABLE_UTILITY_CODE
#include "replay/spirv/module.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "replay/spirv/numbers.h"

namespace vkscope::spirv {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kVersion13 = 0x10300;

std::pair<bool, bool> hasResultAndType(SpvOp op) {
  std::pair has{false, false};
  SpvHasResultAndType(op, &has.first, &has.second);
  return has;
}

}  // namespace

std::string_view stringAt(const Instruction& instruction, size_t index) {
  if (index >= instruction.operands.size()) return {};
  const auto* first = reinterpret_cast<const char*>(&instruction.operands[index]);
  return {first, strnlen(first, (instruction.operands.size() - index) * sizeof(uint32_t))};
}

uint32_t Instruction::result() const {
  const auto [hasResult, hasType] = hasResultAndType(op);
  return hasResult ? (*this)[hasType ? 1 : 0] : 0;
}

uint32_t Instruction::resultType() const { return hasResultAndType(op).second ? (*this)[0] : 0; }

std::optional<Module> Module::parse(std::span<const uint32_t> words) {
  if (words.size() < kHeaderWords || words[0] != SpvMagicNumber) return std::nullopt;
  Module module;
  module.header_.assign(words.begin(), words.begin() + kHeaderWords);
  for (words = words.subspan(kHeaderWords); !words.empty();) {
    const size_t count = words[0] >> SpvWordCountShift;
    if (count == 0 || count > words.size()) return std::nullopt;
    const auto op = static_cast<SpvOp>(words[0] & SpvOpCodeMask);
    const auto operands = words.subspan(1, count - 1);
    (op == SpvOpFunction || !module.functions.empty() ? module.functions : module.declarations)
        .push_back({op, {operands.begin(), operands.end()}});
    words = words.subspan(count);
  }
  return module;
}

Words Module::words() const {
  Words all = header_;
  for (const auto* section : {&declarations, &functions, &probes}) {
    for (const Instruction& each : *section) {
      all.push_back(static_cast<uint32_t>(each.operands.size() + 1) << SpvWordCountShift | uint32_t(each.op));
      all.insert(all.end(), each.operands.begin(), each.operands.end());
    }
  }
  return all;
}

uint32_t Module::type(SpvOp op, const Words& operands) {
  for (const Instruction& each : declarations)
    if (each.op == op && !each.operands.empty() && std::ranges::equal(std::span(each.operands).subspan(1), operands))
      return each[0];
  Instruction& added = declarations.emplace_back(Instruction{op, {newId()}});
  added.operands.insert(added.operands.end(), operands.begin(), operands.end());
  return added[0];
}

uint32_t Module::constant(uint32_t value) {
  const uint32_t word = type(SpvOpTypeInt, {32, 0});
  for (const Instruction& each : declarations)
    if (each.op == SpvOpConstant && each[0] == word && each[2] == value) return each[1];
  return declarations.emplace_back(Instruction{SpvOpConstant, {word, newId(), value}})[1];
}

void Module::requireExtension(std::string_view name) {
  const auto declares = [&](const Instruction& each) { return each.op == SpvOpExtension && stringAt(each, 0) == name; };
  if (std::ranges::any_of(declarations, declares)) return;
  Instruction added{SpvOpExtension, Words((name.size() / sizeof(uint32_t)) + 1)};
  std::memcpy(added.operands.data(), name.data(), name.size());
  const auto isLater = [](const Instruction& each) { return each.op != SpvOpCapability; };
  declarations.insert(std::ranges::find_if(declarations, isLater), std::move(added));
}

void Module::requireCapability(SpvCapability capability) {
  const auto declares = [&](const Instruction& each) {
    return each.op == SpvOpCapability && each[0] == uint32_t(capability);
  };
  if (std::ranges::none_of(declarations, declares))
    declarations.insert(declarations.begin(), {SpvOpCapability, {uint32_t(capability)}});
}

void Module::requireSubgroups(SpvCapability capability) {
  header_[kVersion] = std::max(header_[kVersion], kVersion13);
  requireCapability(SpvCapabilityGroupNonUniform);
  requireCapability(capability);
}

uint32_t Module::addVariable(uint32_t type, SpvStorageClass storage, uint32_t entry) {
  const uint32_t pointer = this->type(SpvOpTypePointer, {uint32_t(storage), type});
  const uint32_t variable = newId();
  declarations.push_back({SpvOpVariable, {pointer, variable, uint32_t(storage)}});
  for (Instruction& each : declarations)
    if (each.op == SpvOpEntryPoint &&
        (storage == SpvStorageClassInput || storage == SpvStorageClassOutput ? each[1] == entry
                                                                             : header_[kVersion] > kVersion13))
      each.operands.push_back(variable);
  return variable;
}

void Module::annotate(Instruction annotation) {
  const bool isMode = annotation.op == SpvOpExecutionMode;
  const auto isEarlier = [&](const Instruction& each) {
    switch (each.op) {
      case SpvOpEntryPoint: return true;
      case SpvOpExecutionMode:
      case SpvOpExecutionModeId:
      case SpvOpString:
      case SpvOpSource:
      case SpvOpSourceContinued:
      case SpvOpSourceExtension:
      case SpvOpName:
      case SpvOpMemberName:
      case SpvOpModuleProcessed: return !isMode;
      default: return false;
    }
  };
  declarations.insert(std::find_if(declarations.rbegin(), declarations.rend(), isEarlier).base(),
                      std::move(annotation));
}

void Module::requireAddresses() {
  requireCapability(SpvCapabilityPhysicalStorageBufferAddresses);
  requireExtension("SPV_KHR_physical_storage_buffer");
  for (Instruction& each : declarations)
    if (each.op == SpvOpMemoryModel) each.operands = {SpvAddressingModelPhysicalStorageBuffer64, each[1]};
}

bool Module::hasGraphicsStage() const {
  return std::ranges::any_of(declarations, [](const Instruction& each) {
    return each.op == SpvOpEntryPoint && each[0] <= SpvExecutionModelFragment;
  });
}

bool Module::stripNonSemantic() {
  std::set<uint32_t> removed;
  const auto isNonSemantic = [&](const Instruction& each) {
    if (each.op == SpvOpExtension)
      return stringAt(each, 0) == "SPV_KHR_non_semantic_info" ||
             stringAt(each, 0) == "SPV_KHR_relaxed_extended_instruction";
    if (each.op == SpvOpExtInstImport && stringAt(each, 1).starts_with("NonSemantic."))
      return removed.insert(each[0]).second;
    const bool extended = each.op == SpvOpExtInst || uint32_t(each.op) == kOpExtInstWithForwardRefs;
    return extended && removed.contains(each[2]) && removed.insert(each[1]).second;
  };
  size_t count = std::erase_if(declarations, isNonSemantic);
  count += std::erase_if(functions, isNonSemantic);
  std::erase_if(declarations,
                [&](const Instruction& each) { return each.op == SpvOpName && removed.contains(each[0]); });
  return count > 0;
}

}  // namespace vkscope::spirv
