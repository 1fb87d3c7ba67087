#include "plugins/shaders/run_state.h"

#include <algorithm>

#include "replay/base/error.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/value_names.h"

namespace vkscope::plugins::shaders {
namespace {

using spirv::Instruction;
using spirv::StepValue;
using Root = SteppedRun::Root;

// A malformed module may have a loop.
constexpr uint32_t kDeepest = 64;

// What the name of a pointer or an image begins with, as in ValueNames::ofPlace.
uint32_t baseOf(const spirv::Types& types, uint32_t id) {
  static constexpr SpvOp kFollowed[] = {
      SpvOpLoad,        SpvOpCopyObject,          SpvOpSampledImage,   SpvOpImage,
      SpvOpAccessChain, SpvOpInBoundsAccessChain, SpvOpPtrAccessChain, SpvOpInBoundsPtrAccessChain};
  for (uint32_t depth = 0; depth < kDeepest && std::ranges::count(kFollowed, types.definitionOf(id).op); ++depth)
    id = types.definitionOf(id)[2];
  return id;
}

class RootFinder {
 public:
  RootFinder(const spirv::Module& module, const spirv::Specialisation& specialisation, spirv::ValueTypes& table)
      : code_(module.functions),
        types_(module),
        reader_(module, types_, specialisation, table),
        names_(module, types_, reader_) {
    uint32_t function = 0;
    for (const Instruction& each : code_) {
      if (each.op == SpvOpFunction) function = each.result();
      if (each.op == SpvOpFunctionParameter) parameters_[function].push_back(each.result());
      const uint32_t given = each.op == SpvOpStore ? each[1] : names_.ofDebugValue(each) ? each[5] : 0;
      if (types_.definitionOf(given).op != SpvOpFunctionParameter) continue;
      const auto name = each.op == SpvOpStore ? names_.ofPlace(each[0]) : names_.ofDebugValue(each);
      if (name && name->parts[0].text == names_.ofId(given)) copies_.emplace(given, usedBy(each));
    }
  }

  // Zero for an instruction that names no variable.
  uint32_t usedBy(const Instruction& each) const {
    if (names_.ofDebugValue(each)) return each[4];
    if (each.op == SpvOpStore) return baseOf(types_, each[0]);
    return each.op == SpvOpLoad ? baseOf(types_, each[2]) : 0;
  }

  Root rootOf(const spirv::StepSite& site) {
    using Kind = spirv::StepSite::Kind;
    if (site.name.empty()) return {};
    const Instruction& each = code_[site.instruction];
    if (site.kind == Kind::Argument) return ofArgument(each, site);
    if (site.kind == Kind::Read) return ofVariable(baseOf(types_, each[2]));
    if (each.op == SpvOpStore || each.op == SpvOpCopyMemory || each.op == SpvOpImageWrite)
      return ofVariable(baseOf(types_, each[0]));
    if (site.value.isPointed) return ofVariable(baseOf(types_, site.value.id));
    if (each.op == SpvOpVariable) return ofVariable(each.result());
    // Its indices follow its seventh operand.
    if (names_.ofDebugValue(each)) return {.id = each[4], .type = each[7] ? ValueTree::kNoType : site.value.type};
    return {.id = each.result(), .name = site.name[0].text, .type = site.value.type};
  }

 private:
  Root ofVariable(uint32_t id) {
    const Instruction& made = types_.definitionOf(id);
    return {.id = id,
            .name = names_.ofPlace(id).parts[0].text,
            .type = reader_.read(names_.typeNamedBy(id)),
            .isLocal = made.op != SpvOpVariable || made[2] == SpvStorageClassFunction};
  }

  Root ofArgument(const Instruction& call, const spirv::StepSite& site) {
    const spirv::Words& parameters = parameters_[call[2]];
    Root root{.name = site.name[0].text, .type = site.value.type};
    for (size_t i = 0; i < parameters.size(); ++i)
      if (call[3 + i] == site.value.id && names_.ofId(parameters[i]) == root.name) root.id = parameters[i];
    if (const auto copy = copies_.find(root.id); copy != copies_.end()) root.id = copy->second;
    if (site.value.isPointed) root.passed = baseOf(types_, site.value.id);
    root.isPassedWhole = root.passed == site.value.id;
    return root;
  }

  const std::vector<Instruction>& code_;
  const spirv::Types types_;
  spirv::TypeReader reader_;
  const spirv::ValueNames names_;
  std::map<uint32_t, spirv::Words> parameters_;  // By function.
  std::map<uint32_t, uint32_t> copies_;          // The variable that Slang keeps each parameter in.
};

}  // namespace

SteppedRun::SteppedRun(std::shared_ptr<const Recording> whole, size_t run, const model::ShaderStage& stage)
    : recording(std::move(whole)), run(run) {
  const std::vector<spirv::SourceLine>& lines = recording->lines.lines;
  steps = spirv::readSteps(recording->sites, lines, recording->found.runs[run].words, {0, UINT64_MAX}).steps;
  const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
  if (steps.empty() || !module) fail(ErrorCode::InvalidParams, "the invocation runs no line of its shader");

  spirv::ValueTypes types = recording->sites.types;
  RootFinder finder(*module, model::specialisationOf(stage), types);
  for (const spirv::StepSite& site : recording->sites.sites) roots.push_back(finder.rootOf(site));
  for (size_t i = 0; i < module->functions.size(); ++i) {
    const uint32_t id = finder.usedBy(module->functions[i]);
    const uint32_t line = lines[i].line;
    if (!id || !line) continue;
    auto& [first, last] = usedLines.try_emplace(id, line, line).first->second;
    first = std::min(first, line);
    last = std::max(last, line);
  }
  shapes = ValueShapes(std::move(types));
}

bool SteppedRun::resumes(uint64_t place) const {
  if (place == 0 || place >= steps.size() || steps[place - 1].depth <= steps[place].depth) return false;
  const spirv::Step* call = &steps[place - 1];
  while (call->depth > steps[place].depth && call->caller) call = &steps[*call->caller];
  return call->line == steps[place].line;
}

void RunState::advanceTo(uint64_t place) {
  if (frames_.empty()) enter(run_.steps[0]);
  while (place_ < place) {
    finish(run_.steps[place_]);
    if (++place_ < run_.steps.size()) enter(run_.steps[place_]);
  }
}

void RunState::enter(const spirv::Step& step) {
  // A caller has a step between any two calls, so a frame that is left is never taken for the next.
  frames_.resize(size_t{step.depth} + 1);
  frames_.back().step = step.index;
  for (const StepValue& argument : step.arguments) {
    store(argument, false);
    if (const Root& root = run_.roots[argument.site]; root.passed) frames_.back().pointers[root.id] = &root;
  }
  // A read that follows a write to its variable may show what the line has yet to do.
  for (const StepValue& read : step.reads)
    if (std::ranges::none_of(step.writes, [&](const StepValue& write) {
          return write.site < read.site && run_.roots[write.site].id == run_.roots[read.site].id &&
                 (read.name.starts_with(write.name) || write.name.starts_with(read.name));
        }))
      store(read, false);
}

void RunState::finish(const spirv::Step& step) {
  // A step never goes round a loop, so its sites ran in the order of their numbers.
  std::vector<std::pair<const StepValue*, bool>> accesses;
  accesses.reserve(step.reads.size() + step.writes.size());
  for (const StepValue& read : step.reads) accesses.emplace_back(&read, false);
  for (const StepValue& write : step.writes)
    if (run_.recording->sites.sites[write.site].kind != spirv::StepSite::Kind::Argument)
      accesses.emplace_back(&write, true);
  std::ranges::stable_sort(accesses, {}, [](const auto& access) { return access.first->site; });
  for (const auto& [value, isWrite] : accesses) store(*value, isWrite);
}

void RunState::store(const StepValue& value, bool isWrite) {
  const Root& root = run_.roots[value.site];
  const bool hasName = !root.name.empty() && value.name.starts_with(root.name);
  std::vector<std::string> path = partsOfName(std::string_view(value.name).substr(hasName ? root.name.size() : 0));
  if (hasName) path.insert(path.begin(), root.name);
  if (path.empty()) return;

  Scope& scope = root.isLocal ? frames_.back().locals : globals_;
  Kept* kept = nullptr;
  for (auto [each, end] = scope.byName.equal_range(path[0]); each != end; ++each)
    if (scope.kept[each->second].id == root.id) kept = &scope.kept[each->second];
  if (!kept) {
    const spirv::TypeIndex type = hasName || root.isLocal ? root.type : run_.shapes.partOf(root.type, path[0]).type;
    scope.byName.emplace(path[0], scope.kept.size());
    kept = &scope.kept.emplace_back(Kept{root.id, path[0], ValueTree{type}});
  }
  kept->isWritten |= isWrite;
  const auto inside = std::span<const std::string>(path).subspan(1);
  run_.shapes.store(kept->value, inside, value.type, value.numbers);
  if (!isWrite) return;
  storeInCallers(root.id, inside, value);
  // A function that was inlined writes its caller's variables themselves.
  for (Frame& caller : std::span(frames_).first(root.isLocal ? frames_.size() - 1 : 0))
    for (auto [each, end] = caller.locals.byName.equal_range(path[0]); each != end; ++each)
      if (Kept& same = caller.locals.kept[each->second]; same.id == root.id)
        run_.shapes.store(same.value, inside, value.type, value.numbers);
}

// glslang passes copies, but other compilers pass a pointer to the variable itself.
void RunState::storeInCallers(uint32_t parameter, std::span<const std::string> path, const StepValue& value) {
  bool isWhole = true;
  for (size_t depth = frames_.size() - 1; depth > 0 && frames_[depth].pointers.contains(parameter); --depth) {
    const Root& pointer = *frames_[depth].pointers.at(parameter);
    parameter = pointer.passed;
    isWhole &= pointer.isPassedWhole;
    for (Scope* scope : {&frames_[depth - 1].locals, &globals_}) {
      for (Kept& each : scope->kept) {
        if (each.id != parameter) continue;
        if (isWhole) {
          run_.shapes.store(each.value, path, value.type, value.numbers);
        } else {
          // The log does not say which part was passed.
          each.value = ValueTree{each.value.type};
        }
      }
    }
  }
}

std::pair<uint32_t, uint32_t> RunState::linesOf(const Kept& local) const {
  const auto found = run_.usedLines.find(local.id);
  return found == run_.usedLines.end() ? std::pair(0U, 0U) : found->second;
}

// Blocks are not in the log. A line means the innermost variable whose uses lie around it, else the last before it.
const RunState::Kept* RunState::localMeant(const Frame& frame, const std::string& name) const {
  const uint32_t line = run_.steps[frame.step].line.line;
  const auto fitness = [&](const Kept& local) {
    const auto [first, last] = linesOf(local);
    return std::tuple(first <= line && line <= last, first <= line, first, local.id);
  };
  const Kept* best = nullptr;
  for (auto [each, end] = frame.locals.byName.equal_range(name); each != end; ++each)
    if (const Kept& local = frame.locals.kept[each->second]; !best || fitness(local) > fitness(*best)) best = &local;
  return best;
}

std::vector<RunState::Variable> RunState::locals(size_t frame) const {
  const Frame& own = frames_[frames_.size() - 1 - frame];
  std::vector<Variable> all;
  std::map<std::string, int> repeats;  // One line may declare several, as a macro's does.
  for (const Kept& each : own.locals.kept) {
    std::string name = each.name;
    if (localMeant(own, name) != &each) name += text("@{}", linesOf(each).first);
    if (const int count = ++repeats[name]; count > 1) name += text("_{}", count);
    all.push_back({name, &each.value});
  }
  return all;
}

std::vector<RunState::Variable> RunState::globals(bool written) const {
  std::vector<Variable> all;
  for (const Kept& each : globals_.kept)
    if (each.isWritten == written) all.push_back({each.name, &each.value});
  return all;
}

const ValueTree* RunState::find(size_t frame, const std::string& name) const {
  if (const Kept* local = localMeant(frames_[frames_.size() - 1 - frame], name)) return &local->value;
  if (name.find('@') != std::string::npos)
    for (const Variable& each : locals(frame))
      if (each.name == name) return each.value;
  auto global = globals_.byName.find(name);
  if (global == globals_.byName.end() && name.starts_with('@')) global = globals_.byName.find(name.substr(1));
  return global == globals_.byName.end() ? nullptr : &globals_.kept[global->second].value;
}

}  // namespace vkscope::plugins::shaders
