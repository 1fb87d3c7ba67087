#include "plugins/shaders/faults.h"

#include <algorithm>
#include <bit>
#include <sstream>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/recent.h"
#include "plugins/sdk/shader_names.h"
#include "plugins/shaders/line_text.h"
#include "plugins/shaders/recording.h"
#include "protocol/parts/shader_faults.h"
#include "protocol/parts/shader_variables.h"
#include "replay/engine/fault_task.h"
#include "replay/engine/task.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/bounds_probe.h"
#include "replay/spirv/disassembly.h"
#include "replay/spirv/nan_probe.h"
#include "replay/spirv/pointers.h"
#include "replay/spirv/step_reader.h"
#include "replay/spirv/value_names.h"

namespace vkscope::plugins {
namespace {

using engine::FaultTask;
using Fault = engine::Faults::Fault;
using spirv::Instruction;
using Strings = std::vector<std::string>;

using RecentFaults = Recent<std::pair<std::string, FaultTask>, engine::Faults, 4>;  // By device.

std::shared_ptr<const engine::Faults> search(Session& session, const FaultTask& task, const Monitor& monitor) {
  return session.state<RecentFaults>().get({session.device(), task},
                                           [&] { return engine::runTask(*session.worker(), task, monitor); });
}

spirv::Module parse(const NamedShader& shader) {
  std::optional<spirv::Module> module = spirv::Module::parse(shader.stage.code);
  if (!module) fail(ErrorCode::Unsupported, "the trace does not have the SPIR-V of {}", shader.name.id);
  return std::move(*module);
}

// One instruction of a shader, in the invocation that reported it.
class Site {
 public:
  Site(const model::Model& model, const Fault& fault, size_t instruction)
      : shader(shadersOf(model, fault.owner).at(fault.stage)),
        module(parse(shader)),
        own(module.functions.at(instruction)),
        debug{.node = model.tree().path(fault.action), .stage = shader.name.id},
        invocation(shaders::Choice(model, debug).describe(fault.record.identity, fault.primitives)),
        label_(model.tree().label(fault.action)),
        instruction_(instruction) {
    debug.pixel = invocation.pixel;
    debug.primitive = invocation.primitive;
    debug.vertex = invocation.vertex;
    debug.instance = invocation.instance;
    debug.invocation = invocation.invocation;
    if (invocation.sampleMask.value_or(0)) debug.sample = std::countr_zero(*invocation.sampleMask);
  }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;

  template <class Result>
  void describe(Result& result) const {
    const std::optional<spirv::SourceMap> source = spirv::mapSource(module);
    const spirv::SourceMap lines = source ? *source : spirv::disassemble(module);
    const spirv::SourceLine line = instruction_ < lines.lines.size() ? lines.lines[instruction_] : spirv::SourceLine{};
    result.node = debug.node;
    result.nodeLabel = label_;
    result.shader = shader.name.id;
    result.stage = std::string(shader.stage.word);
    result.file = line.file < lines.files.size() ? lines.files[line.file].name : "";
    result.line = line.line;
    result.text = shaders::textOf(lines, line);
    result.pixel = invocation.pixel;
    result.vertex = invocation.vertex;
    result.invocation = invocation.invocation;
    result.title = invocation.title;
    result.debug = protocol::ShaderChoice{.node = debug.node,
                                          .stage = shader.name.id,
                                          .pixel = debug.pixel,
                                          .sample = debug.sample,
                                          .primitive = debug.primitive,
                                          .vertex = debug.vertex,
                                          .instance = debug.instance,
                                          .invocation = debug.invocation,
                                          .run = debug.run};
  }

  // As the disassembly has it: "FDiv", "Normalize".
  std::string operation() const {
    const spirv::SourceMap listing = spirv::disassemble(module);
    if (instruction_ >= listing.lines.size()) return {};
    std::istringstream words(shaders::textOf(listing, listing.lines[instruction_]));
    std::string word;
    while (words >> word && !word.starts_with("Op")) continue;
    if (word != "OpExtInst") return word.starts_with("Op") ? word.substr(2) : "";
    words >> word >> word >> word;
    return word;
  }

  // An index that is known only as the shader runs is left open: "lights[].colour".
  std::string nameOf(uint32_t place) const {
    std::string name;
    for (const spirv::ValueNames::Part& part : names.ofPlace(place).parts) name += part.text + (part.index ? "[]" : "");
    return name;
  }

  const NamedShader shader;
  const spirv::Module module;
  const Instruction& own;
  const spirv::Types types{module};
  spirv::ValueTypes table;
  const spirv::Specialisation specialisation = model::specialisationOf(shader.stage);
  spirv::TypeReader reader{module, types, specialisation, table};
  const spirv::ValueNames names{module, types, reader};
  protocol::DebugShaderParams debug;
  const protocol::ShaderInvocation invocation;

 private:
  std::string label_;
  size_t instruction_;
};

std::vector<protocol::ShaderOperand> operandsOf(Site& site, ByteSpan bytes) {
  std::vector<protocol::ShaderOperand> operands;
  for (const uint32_t id : spirv::loggedOperandsOf(site.own, site.types)) {
    const spirv::TypeIndex index = site.reader.read(site.types.typeOf(id)[0]);
    const spirv::ValueType& type = site.table[index];
    protocol::ShaderOperand& operand = operands.emplace_back(protocol::ShaderOperand{.type = type.name});
    if (site.types.definitionOf(id).op == SpvOpLoad || site.names.isNamed(id)) operand.name = site.nameOf(id);
    const spirv::Scalar logged = spirv::sizeOf(type.scalar) < sizeof(float) ? spirv::Scalar::Float32 : type.scalar;
    for (uint32_t i = 0; i < type.rows * type.columns && spirv::sizeOf(logged) <= bytes.size(); ++i) {
      const spirv::Number number = spirv::decode(logged, bytes.data());
      bytes = bytes.subspan(spirv::sizeOf(logged));
      operand.value.push_back(logged == spirv::Scalar::Float32
                                  ? exactNumber(static_cast<float>(spirv::toDouble(number)))
                                  : std::visit([](auto value) { return exactNumber(value); }, number));
    }
  }
  return operands;
}

// The step in which the run executes the instruction for that time, from 1.
std::optional<uint64_t> stepOf(const shaders::Recording& recording, std::span<const uint32_t> words, size_t instruction,
                               uint32_t visit) {
  const spirv::StepSites& sites = recording.sites;
  const auto block = std::ranges::find_if(sites.flow.blocks, [&](const spirv::ControlFlow::Block& each) {
    return each.first <= instruction && instruction < each.end;
  });
  std::optional<size_t> line;
  std::vector<size_t> sizes;
  for (const spirv::StepSite& site : sites.sites) {
    if (block != sites.flow.blocks.end() && site.kind == spirv::StepSite::Kind::Line &&
        site.instruction >= block->first && site.instruction <= instruction)
      line = sizes.size();
    size_t& size = sizes.emplace_back(1);
    for (const spirv::LoggedValue& each : site.logged()) size += each.words;
  }
  for (size_t at = 0; at < words.size() && words[at] < sizes.size(); at += sizes[words[at]])
    if (words[at] == line && --visit == 0)
      return spirv::readSteps(sites, recording.lines.lines, words.first(at + 1), {}).total - 1;
  return std::nullopt;
}

// Finds the fault in the debugger's recording, and sets the site's run. Several runs can have the same ids, as the hits
// along a ray do; then the step that shows one of `signs` in a name or a value is taken.
std::optional<uint64_t> locate(Context& context, Session& session, Site& site, const Fault& fault, size_t instruction,
                               uint32_t visit, const Strings& signs, Strings& warnings) {
  const auto recording =
      shaders::recordingOf(session, shaders::Choice(session.model(), site.debug), context.beginLongWork());
  const auto& runs = recording->found.runs;
  std::vector<std::pair<uint32_t, uint64_t>> fitting;
  for (uint32_t run = 0; run < runs.size(); ++run)
    if (runs[run].identity == fault.record.identity)
      if (const auto step = stepOf(*recording, runs[run].words, instruction, visit)) fitting.emplace_back(run, *step);
  const auto lacksSign = [&](const std::pair<uint32_t, uint64_t>& each) {
    protocol::DebugShaderParams params = site.debug;
    params.run = each.first;
    params.offset = each.second;
    params.limit = 1;
    const protocol::ShaderStep step = context.call<protocol::DebugShader>(params).steps.at(0);
    const std::string shown = step.values.text + step.reads.text;
    return std::ranges::none_of(signs, [&](const std::string& sign) { return shown.find(sign) != std::string::npos; });
  };
  if (fitting.size() > 1 && !std::ranges::all_of(fitting, lacksSign)) std::erase_if(fitting, lacksSign);
  if (fitting.size() > 1)
    warnings.push_back(
        text("{} runs have this invocation's ids and could be the one. The step is in the first.", fitting.size()));
  if (fitting.empty()) return std::nullopt;
  site.debug.run = fitting[0].first;
  return fitting[0].second;
}

protocol::FirstNan findFirstNan(Context& context, const protocol::FindFirstNanParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const Monitor& monitor = context.beginLongWork();
  const auto found = search(session, {params.infinities ? FaultTask::Kind::NonFinite : FaultTask::Kind::Nans}, monitor);
  const char* what = params.infinities ? "a NaN or an infinity" : "a NaN";
  protocol::FirstNan answer{.found = !found->faults.empty(), .warnings = allWarnings(model, found->unchecked)};
  if (found->firstCopy != model::kRoot && (!answer.found || found->firstCopy < found->faults[0].action))
    answer.copiedBy = model.tree().path(found->firstCopy);
  const std::string copy =
      answer.copiedBy ? text(" {} stores one that it read, or whose making is not followed.", *answer.copiedBy) : "";
  if (!answer.found) {
    answer.message =
        text("No shader makes {} that reaches a resource, in {}.{}", what, counted(found->commands, "command"), copy);
    return answer;
  }

  const Fault& fault = found->faults[0];
  const size_t instruction = spirv::NanTag::siteOf(fault.record.site);
  Site site(model, fault, instruction);
  answer.operation = site.operation();
  answer.direct = fault.channel == spirv::FaultLog::kToResource;
  if (fault.origin.claims) {
    // An instruction that uses a constant NaN logs no operands.
    if (fault.origin.words) answer.operands = operandsOf(site, bytesOf(&fault.origin.operands));
    if (!fault.origin.words) answer.operation = "Constant";
    answer.step = locate(context, session, site, fault, instruction, fault.origin.visit,
                         params.infinities ? Strings{"NaN", "Infinity"} : Strings{"NaN"}, answer.warnings);
  }
  if (!answer.step) answer.warnings.emplace_back("The operation was not found among the invocation's steps.");
  site.describe(answer);
  const std::string file = answer.file.value_or("");
  answer.message =
      text("{} makes {} at {}:{} in {} ({}).{}", answer.operation.value_or(""), what,
           file.empty() ? "disassembly" : file, answer.line.value_or(0), site.debug.node, site.invocation.title, copy);
  return answer;
}

protocol::BoundsFault describeAccess(const Site& site, const Fault& fault) {
  protocol::BoundsFault access{.count = fault.record.count};
  site.describe(access);
  const std::vector<spirv::Dereference> followed = spirv::pointersFollowedBy(site.own.op);
  access.writes = followed.at(0).writes;
  access.name = site.nameOf(site.own[followed.at(0).operand]);
  const char* verb = access.writes ? "written" : "read";
  const auto [first, second, size] = fault.record.values;
  if (!spirv::BoundsProbe::isOfAddress(fault.record)) {
    access.index = std::bit_cast<int32_t>(first);
    access.length = second;
    access.message = text("{} is {} at index {}, and its length is {}.", access.name, verb, *access.index, second);
    return access;
  }
  access.address = text("{:#x}", (uint64_t{second} << 32) | first);
  access.bytes = size;
  access.message = text("{} is {} at {}: those {} are outside the buffer that its pointer is in, or in none.",
                        access.name, verb, *access.address, counted(size, "byte"));
  return access;
}

protocol::BoundsFaults findOutOfBounds(Context& context, const protocol::FindOutOfBoundsParams& params) {
  Session& session = context.session(params.trace);
  const auto found = search(session, {FaultTask::Kind::Bounds, params.commands}, context.beginLongWork());
  protocol::BoundsFaults answer{
      .more = found->more, .checked = found->commands, .warnings = allWarnings(session.model(), found->unchecked)};
  if (params.locate >= found->faults.size())
    fail(ErrorCode::InvalidParams, "there is no access {} to locate: the list has {}", params.locate.value_or(0),
         found->faults.size());
  for (const Fault& fault : found->faults) {
    Site site(session.model(), fault, fault.record.site);
    std::optional<uint64_t> step;
    if (params.locate == answer.accesses.size()) {
      const uint32_t index = fault.record.values[0];
      step = locate(context, session, site, fault, fault.record.site, fault.record.visit,
                    {text("[{}]", index), text("[{}]", std::bit_cast<int32_t>(index))}, answer.warnings);
      if (!step) answer.warnings.emplace_back("The access was not found among the invocation's steps.");
    }
    answer.accesses.emplace_back(describeAccess(site, fault)).step = step;
  }
  return answer;
}

}  // namespace

void addFaultMethods(Methods& methods) {
  methods.add<protocol::FindFirstNan>(findFirstNan);
  methods.add<protocol::FindOutOfBounds>(findOutOfBounds);
}

}  // namespace vkscope::plugins
