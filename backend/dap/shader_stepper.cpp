#include "backend/dap/shader_stepper.h"

#include <algorithm>
#include <set>

namespace vkscope::dap {

using protocol::Motion;

// With no `shader`, no breakpoint counts.
ShaderStepper::Stop ShaderStepper::run(const protocol::ShaderChoice& choice, const std::string& shader,
                                       std::optional<uint64_t> from, Motion motion) {
  std::vector<protocol::ShaderBreakpoint> active;
  std::vector<int> ids;
  for (const Breakpoint& each : breakpoints) {
    for (const protocol::ShaderBreakpointPlace& place : each.places) {
      if (place.shader != shader || (!ids.empty() && ids.back() == each.id)) continue;
      active.push_back({place.file, each.line, each.condition});
      ids.push_back(each.id);
    }
  }
  Stop reached{choice, link_.call<protocol::RunShader>(
                           {.choice = choice, .from = from, .motion = motion, .breakpoints = active})};
  for (const uint32_t index : reached.at.breakpoints) reached.hits.push_back(ids[index]);
  return reached;
}

void ShaderStepper::arrive(Stop reached) {
  for (const std::string& warning : reached.at.warnings)
    if (!last_ || std::ranges::count(last_->at.warnings, warning) == 0) link_.say(warning);
  last_ = stop = std::move(reached);
}

void ShaderStepper::begin(const protocol::ShaderChoice& choice) {
  const Link::Activity activity(link_, "Running the shader");
  const Stop first = run(choice, "", std::nullopt, Motion::In);
  const Stop met = run(choice, first.at.shader, std::nullopt, Motion::Forward);
  arrive(met.hits.empty() ? first : met);
}

bool ShaderStepper::enter(const std::string& node) {
  const protocol::NodeKind kind = link_.call<protocol::GetNode>({.node = node}).node.kind;
  if (kind != protocol::NodeKind::Draw && kind != protocol::NodeKind::Dispatch) return false;
  const Link::Activity activity(link_, "Running the shader");
  const bool isAgain = last_ && last_->choice.node == node;
  std::vector<protocol::ShaderChoice> choices{isAgain ? last_->choice : protocol::ShaderChoice{.node = node}};
  // A draw that shades no fragment is often the very one to look into.
  if (kind == protocol::NodeKind::Draw && !isAgain)
    for (const char* stage : {"vertex", "mesh"}) choices.push_back({.node = node, .stage = stage});
  std::string problem;
  for (const protocol::ShaderChoice& choice : choices) {
    try {
      arrive(run(choice, "", std::nullopt, Motion::In));
      if (!problem.empty()) link_.say(text("This is the {} shader, since {}", choice.stage.value_or(""), problem));
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Cancelled) throw;
      if (problem.empty()) problem = error.what();
      if (error.code() != ErrorCode::InvalidParams) break;
    }
  }
  link_.say("Cannot step into the shader: " + problem);
  return false;
}

bool ShaderStepper::move(Motion motion) {
  const bool isForward = motion != Motion::Back && motion != Motion::Reverse;
  if (stop && isForward && stop->at.step == stop->at.total && stop->at.moreLogs) {
    const Link::Activity activity(link_, "Running the shader");
    protocol::ShaderChoice longer = stop->choice;
    longer.logs = stop->at.moreLogs;
    // The end showed the last step's line, and the next step may have a breakpoint.
    arrive(run(longer, stop->at.shader, stop->at.total - 1, motion));
    return true;
  }
  if (!stop || stop->at.step == (isForward ? stop->at.total : 0)) return false;
  arrive(run(stop->choice, stop->at.shader, stop->at.step, motion));
  return true;
}

bool ShaderStepper::breakInside(const std::string& node, Motion motion, const std::optional<std::string>& after) {
  if (pipelines().empty()) return false;
  const protocol::NodeDetails details = link_.call<protocol::GetNode>({.node = node});
  if (!details.pipeline) return false;
  // An id ends in the number of its stage.
  const auto inOrder = [&](const std::string& a, const std::string& b) {
    const auto [first, second] = std::pair(std::pair(a.size(), a), std::pair(b.size(), b));
    return motion == Motion::Forward ? first < second : second < first;
  };
  std::set<std::string, decltype(inOrder)> shaders(inOrder);
  for (const Breakpoint& each : breakpoints)
    for (const protocol::ShaderBreakpointPlace& place : each.places)
      if (place.pipeline == details.pipeline->path && (!after || inOrder(*after, place.shader)))
        shaders.insert(place.shader);
  for (const std::string& shader : shaders) {
    const bool isAgain = last_ && last_->choice.node == node && last_->at.shader == shader;
    try {
      Stop reached = run(isAgain ? last_->choice : protocol::ShaderChoice{.node = node, .stage = shader}, shader,
                         std::nullopt, motion);
      if (reached.hits.empty()) continue;
      arrive(std::move(reached));
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Cancelled) throw;
      link_.say(text("Passed a shader that has breakpoints: {}", error.what()));
    }
  }
  return false;
}

void ShaderStepper::rerun(uint32_t line) {
  if (!stop) return;
  const Link::Activity activity(link_, "Running the edited shader");
  const Stop old = *stop;
  const protocol::ShaderStop first = run(old.choice, "", std::nullopt, Motion::In).at;
  const uint64_t step = old.at.step == old.at.total ? first.total : std::min(old.at.step, first.total);
  protocol::ShaderStop best = step == 0 ? first : run(old.choice, "", step - 1, Motion::In).at;
  if (old.at.step != old.at.total && !old.at.frames.empty()) {
    const std::string& file = old.at.frames.front().file;
    const bool isThere = step < first.total && best.frames.front().file == file && best.frames.front().line == line;
    uint64_t least = isThere ? 0 : UINT64_MAX;
    for (const Motion motion : {Motion::Forward, Motion::Reverse}) {
      const protocol::ShaderStop visit = link_.call<protocol::RunShader>(
          {.choice = old.choice,
           .from = step,
           .motion = motion,
           .breakpoints = std::vector<protocol::ShaderBreakpoint>{{.file = file, .line = line}}});
      const uint64_t distance = std::max(visit.step, step) - std::min(visit.step, step);
      if (visit.breakpoints.empty() || distance >= least) continue;
      least = distance;
      best = visit;
    }
  }
  arrive({old.choice, std::move(best)});
}

std::vector<protocol::Breakpoint> ShaderStepper::pipelines() const {
  std::set<std::string> paths;
  for (const Breakpoint& each : breakpoints)
    for (const protocol::ShaderBreakpointPlace& place : each.places) paths.insert(place.pipeline);
  std::vector<protocol::Breakpoint> all;
  all.reserve(paths.size());
  for (const std::string& path : paths) all.push_back({.pipeline = path});
  return all;
}

void ShaderStepper::forgetTrace() {
  breakpoints.clear();
  stop.reset();
  last_.reset();
}

}  // namespace vkscope::dap
