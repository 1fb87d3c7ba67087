#include "plugins/shaders/choice.h"

#include <algorithm>
#include <bit>

#include "plugins/sdk/shader_names.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::plugins::shaders {
namespace {

using Params = protocol::DebugShaderParams;

// As in spirv::Identity.
enum class Family : uint8_t { Vertex, Primitive, Tessellated, Fragment, Grid };

Family familyOf(VkShaderStageFlagBits stage) {
  switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return Family::Vertex;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT:
    case VK_SHADER_STAGE_GEOMETRY_BIT: return Family::Primitive;
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return Family::Tessellated;
    case VK_SHADER_STAGE_FRAGMENT_BIT: return Family::Fragment;
    default: return Family::Grid;
  }
}

const char* parametersOf(Family family) {
  switch (family) {
    case Family::Vertex: return R"("vertex" and "instance")";
    case Family::Primitive: return R"("primitive" and an "invocation" of one number)";
    case Family::Tessellated: return R"("primitive")";
    case Family::Fragment: return R"("pixel", "sample" and "primitive")";
    case Family::Grid: break;
  }
  return R"("invocation")";
}

bool fits(const Params& params, Family family) {
  if ((params.pixel || params.sample) && family != Family::Fragment) return false;
  if ((params.vertex || params.instance) && family != Family::Vertex) return false;
  if (params.primitive && (family == Family::Vertex || family == Family::Grid)) return false;
  return !params.invocation || family == Family::Grid ||
         (family == Family::Primitive && params.invocation->size() == 1);
}

}  // namespace

Choice::Choice(const model::Model& model, const Params& params) : model_(model) {
  const model::Tree& tree = model.tree();
  task.action = tree.find(params.node);
  const model::NodeKind kind = tree[task.action].kind;
  if (kind != model::NodeKind::Draw && kind != model::NodeKind::Dispatch)
    fail(ErrorCode::InvalidParams, "\"{}\" runs no shader: name a draw or a dispatch", params.node);
  state_ = model::commandStateAt(model, task.action);
  task.logs = params.logs.value_or(1);
  chooseShader(params);
  chooseInvocation(params);
}

void Choice::chooseShader(const Params& params) {
  const bool isOpen = !params.stage && !params.vertex && !params.instance && !params.primitive && !params.invocation;
  std::vector<std::string_view> words;
  for (const api::Id owner : state_.shaders) {
    for (uint32_t place = 0; const NamedShader& each : shadersOf(model_, owner)) {
      all.push_back(each.name);
      if (std::ranges::find(words, each.stage.word) == words.end()) words.push_back(each.stage.word);
      const Family family = familyOf(each.stage.stage);
      const bool isMeant =
          params.stage ? *params.stage == each.stage.word || *params.stage == each.name.id : fits(params, family);
      if (isMeant && (id.empty() || (isOpen && family == Family::Fragment))) {
        std::tie(task.owner, task.stage) = std::pair(owner, place);
        std::tie(stage, id) = std::pair(each.stage, each.name.id);
      }
      ++place;
    }
  }
  if (all.empty()) fail(ErrorCode::InvalidParams, "{} has no shader bound", params.node);
  if (id.empty() && params.stage)
    fail(ErrorCode::InvalidParams, "{} has no shader \"{}\"{}", params.node, protocol::shortened(*params.stage),
         protocol::suggestion(*params.stage, words));
  if (id.empty())
    fail(ErrorCode::InvalidParams, "no shader of {} is chosen in that way. Its stages are {}", params.node,
         protocol::listed(words));
  if (!fits(params, familyOf(stage.stage)))
    fail(ErrorCode::InvalidParams, "an invocation of the stage {} is chosen by {}", stage.word,
         parametersOf(familyOf(stage.stage)));
}

void Choice::chooseInvocation(const Params& params) {
  const auto want = [&](size_t part, std::optional<uint32_t> value) {
    if (value) std::tie(task.wanted[part], task.cared[part]) = std::pair(*value, UINT32_MAX);
  };
  const auto along = [](const std::optional<std::vector<uint32_t>>& place, size_t axis) {
    return place ? std::optional(axis < place->size() ? (*place)[axis] : 0) : std::nullopt;
  };
  switch (familyOf(stage.stage)) {
    case Family::Vertex:
      want(0, params.vertex);
      want(1, params.instance);
      break;
    case Family::Primitive:
    case Family::Tessellated:
      want(0, params.primitive);
      want(1, along(params.invocation, 0));
      break;
    case Family::Fragment:
      want(0, along(params.pixel, 0));
      want(1, along(params.pixel, 1));
      want(2, params.primitive);
      if (!params.sample) break;
      if (const uint32_t samples = std::min<uint32_t>(state_.fixed.samples, 32); *params.sample >= samples)
        fail(ErrorCode::InvalidParams, "the draw has no sample {}: it has {}", *params.sample,
             counted(samples, "sample"));
      task.wanted[3] = task.cared[3] = 1U << *params.sample;
      break;
    case Family::Grid:
      want(0, along(params.invocation, 0));
      want(1, along(params.invocation, 1));
      want(2, along(params.invocation, 2).value_or(0));
      // A grid begins at zero, unless a dispatch has a base.
      task.findsFirst = !params.invocation;
      return;
  }
  task.findsFirst = !task.cared[0];
}

protocol::ShaderInvocation Choice::describe(const spirv::Identity& identity, bool knowsPrimitives) const {
  const auto [a, b, c, d, e] = identity;
  const auto real = [](uint32_t bits) { return std::bit_cast<float>(bits); };
  switch (familyOf(stage.stage)) {
    case Family::Vertex: return {.title = text("Vertex {}, instance {}", a, b), .vertex = a, .instance = b};
    case Family::Primitive:
      return {.title = text("Primitive {}, invocation {}", a, b), .primitive = a, .invocation = std::vector{b}};
    case Family::Tessellated:
      return {.title = text("Patch {} at ({}, {}, {})", a, real(b), real(c), real(d)),
              .primitive = a,
              .tessCoord = std::vector<double>{real(b), real(c), real(d)}};
    case Family::Grid: return {.title = text("Invocation {}, {}, {}", a, b, c), .invocation = std::vector{a, b, c}};
    case Family::Fragment: break;
  }
  protocol::ShaderInvocation fragment{
      .title = text("Pixel {}, {}", a, b), .pixel = std::vector{a, b}, .depth = real(e)};
  if (knowsPrimitives) {
    fragment.primitive = c;
    fragment.title += text(", primitive {}", c);
  }
  if (state_.fixed.samples > 1) {
    fragment.sampleMask = d;
    fragment.title += text(", samples {:#b}", d);
  }
  return fragment;
}

size_t Choice::favourite(const std::vector<protocol::ShaderInvocation>& runs) const {
  if (familyOf(stage.stage) != Family::Fragment) return 0;
  const model::FixedState& fixed = state_.fixed;
  // Without depth writes, fragments do not hide one another, and the last is on top.
  const VkCompareOp test = fixed.depthTest && fixed.depthWrite ? fixed.depthCompare : VK_COMPARE_OP_ALWAYS;
  const auto replaces = [&](double later, double earlier) {
    switch (test) {
      case VK_COMPARE_OP_LESS: return later < earlier;
      case VK_COMPARE_OP_LESS_OR_EQUAL: return later <= earlier;
      case VK_COMPARE_OP_GREATER: return later > earlier;
      case VK_COMPARE_OP_GREATER_OR_EQUAL: return later >= earlier;
      default: return true;
    }
  };
  size_t best = 0;
  for (size_t i = 1; i < runs.size(); ++i)
    if (!runs[i].discards && (runs[best].discards || replaces(runs[i].depth.value_or(0), runs[best].depth.value_or(0))))
      best = i;
  return best;
}

void Choice::refuse(const engine::StepRuns& survey) const {
  const std::string node = model_.tree().path(task.action);
  const auto [x, y] = survey.first;
  const auto [endX, endY, endZ] = survey.ends;
  const auto [a, b, c, d, e] = task.wanted;
  if (!endX)
    fail(ErrorCode::InvalidParams, "{} never runs its {} shader{}", node, stage.word,
         model_.tree()[task.action].kind == model::NodeKind::Draw ? ": the draw is lost before that stage" : "");
  switch (familyOf(stage.stage)) {
    case Family::Vertex:
      fail(ErrorCode::InvalidParams,
           "{} has no such vertex: its indices lie between {} and {}, and its last instance is {}", node, x, endX - 1,
           endY - 1);
    case Family::Primitive:
    case Family::Tessellated:
      fail(ErrorCode::InvalidParams, "the {} shader of {} has no such invocation: its primitives are {} to {}{}",
           stage.word, node, x, endX - 1,
           familyOf(stage.stage) == Family::Primitive ? text(", each with {}", counted(endY, "invocation")) : "");
    case Family::Fragment:
      fail(ErrorCode::InvalidParams, "{} shades no {}fragment{}. It does shade pixel [{}, {}]", node,
           task.cared[2] || task.cared[3] ? "such " : "", task.findsFirst ? "" : text(" at pixel [{}, {}]", a, b), x,
           y);
    case Family::Grid: break;
  }
  fail(ErrorCode::InvalidParams,
       "the {} shader of {} has no invocation [{}, {}, {}]. Its invocations lie between [{}, {}, 0] and [{}, {}, {}]",
       stage.word, node, a, b, c, x, y, endX - 1, endY - 1, endZ - 1);
}

}  // namespace vkscope::plugins::shaders
