// Finds the invocation that wrote a place, and slices its run.
#include <algorithm>
#include <bit>
#include <cmath>

#include "plugins/sdk/shader_names.h"
#include "plugins/shaders/line_text.h"
#include "plugins/shaders/origin/bound_places.h"
#include "plugins/shaders/recording.h"
#include "replay/engine/geometry.h"
#include "replay/engine/task.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/reflection.h"

namespace vkscope::plugins::shaders {
namespace {

using Watched = spirv::WatchedPlace;

constexpr size_t kMostInputs = 100;
constexpr uint32_t kMostVertices = 1U << 21;

std::string spellAll(spirv::Scalar scalar, const std::vector<spirv::Number>& numbers) {
  std::string all;
  for (const spirv::Number& each : numbers) all += (all.empty() ? "" : ", ") + spirv::spell(scalar, each);
  return all;
}

protocol::OriginLine lineOf(const spirv::SourceMap& map, size_t instruction) {
  const spirv::SourceLine line = map.lines.at(instruction);
  return {map.files.at(line.file).name, line.line, textOf(map, line)};
}

// The runs of one shader that fit a choice.
class Runs {
 public:
  Runs(Inquiry& inquiry, Choice choice) : inquiry_(inquiry), choice_(std::move(choice)) {
    choice_.task.purpose = spirv::StepSites::Purpose::Flow;
    recording_ = recordingOf(inquiry.session, choice_, inquiry.monitor);
    module_ = spirv::Module::parse(choice_.stage.code).value_or(spirv::Module{});
  }

  const std::vector<protocol::ShaderInvocation>& all() const { return recording_->runs; }

  spirv::Slice slice(size_t run, const spirv::SliceTarget& target) const {
    return spirv::sliceRun(module_, recording_->sites, model::specialisationOf(choice_.stage),
                           recording_->found.runs[run].words, target);
  }

  // `own` is what the invocation alone writes in this command.
  void tell(size_t run, const spirv::Slice& slice, BoundPlaces& places, const std::optional<protocol::ValuePlace>& own,
            protocol::ValueOrigin& origin) const {
    inquiry_.warnings.insert(inquiry_.warnings.end(), recording_->warnings.begin(), recording_->warnings.end());
    origin.shader = choice_.id;
    origin.invocation = all()[run];
    origin.doubts.insert(origin.doubts.end(), slice.doubts.begin(), slice.doubts.end());
    for (const spirv::Slice::Write& each : slice.writes)
      origin.writes.push_back(
          {each.name, spellAll(each.scalar, each.numbers), lineOf(recording_->lines, each.instruction)});
    for (const spirv::SliceInput& each : std::span(slice.inputs).first(std::min(slice.inputs.size(), kMostInputs))) {
      protocol::OriginInput& input = origin.inputs.emplace_back(places.describe(each, choice_.stage.stage, all()[run]));
      input.name = each.name;
      input.value = spellAll(each.scalar, each.numbers);
      input.influence = static_cast<protocol::OriginInfluence>(each.influence);
      input.source = lineOf(recording_->lines, each.instruction);
      if (input.place && !input.doubt && !(own && isSame(*own, *input.place)) && mayWrite(each))
        input.doubt = "This shader can also write there, so another invocation may have changed it first.";
    }
    if (slice.inputs.size() > kMostInputs)
      origin.doubts.push_back(text("{} more inputs are left out.", slice.inputs.size() - kMostInputs));
  }

 private:
  static bool isSame(const protocol::ValuePlace& a, const protocol::ValuePlace& b) {
    const auto parts = [](const protocol::ValuePlace& of) {
      return std::tie(of.resource, of.pixel, of.mip, of.layer, of.slice, of.offset, of.size);
    };
    return parts(a) == parts(b);
  }

  bool mayWrite(const spirv::SliceInput& input) const {
    if (!input.descriptor) return input.kind == spirv::SliceInput::Kind::Address && reflection_.writesDeviceAddresses;
    return std::ranges::any_of(reflection_.bindings, [&](const spirv::BindingUse& each) {
      return each.writable && each.set == input.descriptor->set && each.binding == input.descriptor->binding;
    });
  }

  Inquiry& inquiry_;
  Choice choice_;
  spirv::Reflection reflection_ = spirv::reflect(choice_.stage.code).value_or(spirv::Reflection{});
  std::shared_ptr<const Recording> recording_;
  spirv::Module module_;
};

std::vector<NamedShader> shadersAt(const model::Model& model, model::NodeIndex action) {
  std::vector<NamedShader> all;
  for (const api::Id owner : model::commandStateAt(model, action).shaders)
    for (NamedShader& each : shadersOf(model, owner)) all.push_back(std::move(each));
  return all;
}

bool mayWrite(const model::ShaderStage& stage, const Watched& way) {
  const std::optional<spirv::Reflection> uses = spirv::reflect(stage.code);
  if (!uses || way.kind == Watched::Kind::Address) return uses && uses->writesDeviceAddresses;
  return std::ranges::any_of(uses->bindings, [&](const spirv::BindingUse& each) {
    return each.writable && each.set == way.set && each.binding == way.binding;
  });
}

// The slice of the last invocation that was seen to write it, in the last stage that does.
std::optional<spirv::Slice> explainWay(Inquiry& inquiry, model::NodeIndex action, BoundPlaces& places,
                                       const spirv::SliceTarget& target, protocol::ValueOrigin& origin) {
  std::vector<NamedShader> shaders = shadersAt(inquiry.model, action);
  std::ranges::reverse(shaders);
  for (const NamedShader& shader : shaders) {
    if (!mayWrite(shader.stage, target.place)) continue;
    Choice choice(inquiry.model, {.node = inquiry.model.tree().path(action), .stage = shader.name.id});
    const engine::StepTask watch{
        .action = action, .owner = choice.task.owner, .stage = choice.task.stage, .watched = target.place};
    const engine::StepRuns writers =
        engine::runTask(*inquiry.session.worker(), watch, inquiry.monitor, &inquiry.warnings);
    if (writers.runs.empty()) continue;
    const size_t count = writers.runs.size() + writers.leftOut;
    if (count > 1)
      origin.doubts.push_back(
          text("{} invocations write here, in an order that the device chooses. This is one of them.", count));
    choice.task.wanted = writers.runs.back().identity;
    choice.task.cared.fill(UINT32_MAX);
    if (!writers.primitives && shader.stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT) choice.task.cared[2] = 0;
    choice.task.findsFirst = false;
    const Runs runs(inquiry, std::move(choice));
    for (size_t run = runs.all().size(); run-- > 0;) {
      spirv::Slice slice = runs.slice(run, target);
      if (slice.writes.empty() && run > 0) continue;
      // An atomic counter gives other slots in another replay.
      if (slice.writes.empty() && slice.doubts.empty())
        slice.doubts.insert("The invocation wrote elsewhere when it was run again: the command is not deterministic.");
      runs.tell(run, slice, places, count == 1 ? std::optional(origin.place) : std::nullopt, origin);
      return slice;
    }
  }
  return std::nullopt;
}

// Whether the last store is of the whole output, and of another.
bool differs(const spirv::Slice& slice, const std::vector<double>& output) {
  if (slice.writes.empty() || slice.writes.back().numbers.size() != output.size()) return false;
  return !std::ranges::equal(slice.writes.back().numbers, output, [](const spirv::Number& number, double seen) {
    const double own = spirv::toDouble(number);
    return own == seen || (std::isnan(own) && std::isnan(seen)) || std::abs(own - seen) <= 1e-5 * std::abs(seen);
  });
}

bool mapsLocations([[maybe_unused]] const model::Tree& tree, [[maybe_unused]] model::NodeIndex draw) {
#ifdef VK_VERSION_1_4
  for (model::NodeIndex node = tree.renderPassAround(draw); node < draw; ++node)
    if (tree[node].call.call == api::CallId::CmdSetRenderingAttachmentLocations) return true;
#endif
  return false;
}

void addCorners(Inquiry& inquiry, OutputPlace place, protocol::ValueOrigin& origin) {
  const engine::GeometryResult found = engine::runTask(
      *inquiry.session.worker(), engine::GeometryTask{.draw = place.draw, .mostVertices = kMostVertices},
      inquiry.monitor, &inquiry.warnings);
  if (!found.unavailable.empty()) return origin.doubts.push_back(found.unavailable);
  const auto partOf = [&](size_t row) {
    return std::pair(found.originOf(row).drawIndex, found.originOf(row).instance);
  };
  if (found.cutShort || (found.vertexCount() && partOf(0) != partOf(found.vertexCount() - 1))) {
    origin.doubts.emplace_back(
        found.cutShort ? "The draw has too many vertices to find the primitive's."
                       : "The command has several instances or draws, and the fragment does not know its own.");
    return;
  }
  if (place.primitive >= found.primitiveCount())
    fail(ErrorCode::InvalidParams, "the draw has no primitive {}: it has {}", place.primitive,
         counted(found.primitiveCount(), "primitive"));
  for (const uint32_t row : found.cornersOf(place.primitive)) {
    std::tie(place.vertex, place.instance) = std::pair(found.originOf(row).vertex, found.originOf(row).instance);
    origin.inputs.push_back(inputAt(inquiry.model, place));
  }
}

}  // namespace

protocol::ValueOrigin originOf(Inquiry& inquiry, const OutputPlace& place) {
  const protocol::OriginInput self = inputAt(inquiry.model, place);
  protocol::ValueOrigin origin{.place = self.place.value_or(protocol::ValuePlace{}),
                               .title = self.name,
                               .kind = place.vertex ? protocol::OriginKind::Draw : protocol::OriginKind::Interpolation};
  nameCommand(inquiry.model, place.draw, origin);
  const Choice choice(inquiry.model, {.node = inquiry.model.tree().path(place.draw),
                                      .stage = place.shader,
                                      .vertex = place.vertex.value_or(0),
                                      .instance = place.instance});
  if (!place.vertex) {
    addCorners(inquiry, place, origin);
    return origin;
  }
  const Runs runs(inquiry, choice);
  const spirv::Slice slice = runs.slice(0, {{}, place.location, place.channels});
  if (runs.all().size() > 1) origin.doubts.emplace_back("The vertex is shaded for several views. This is one of them.");
  if (slice.writes.empty() && slice.doubts.empty()) origin.doubts.emplace_back("No store to this output was found.");
  BoundPlaces places(inquiry.model, place.draw);
  runs.tell(0, slice, places, std::nullopt, origin);
  if (slice.writes.size() == 1 && slice.writes[0].numbers.size() == size_t(std::popcount(place.channels)))
    origin.value = origin.writes[0].value;
  return origin;
}

void explainFragment(Inquiry& inquiry, model::NodeIndex draw, const TexelPlace& place, std::optional<uint32_t> location,
                     std::optional<uint32_t> primitive, const std::vector<double>& output,
                     protocol::ValueOrigin& origin) {
  const model::Model& model = inquiry.model;
  const char* const rasterised = "The depth is the primitive's own. The stages that placed it are not followed.";
  const auto isFragment = [](const NamedShader& each) { return each.stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT; };
  if (std::ranges::none_of(shadersAt(model, draw), isFragment)) {
    origin.doubts.emplace_back(location ? "The draw has no fragment shader, so the value is undefined." : rasterised);
    return;
  }
  if (location && mapsLocations(model.tree(), draw)) {
    origin.doubts.emplace_back("The pass maps outputs to other attachments, which is not followed.");
    return;
  }
  protocol::DebugShaderParams params{.node = model.tree().path(draw), .stage = "fragment"};
  params.pixel = std::vector{place.texel[0], place.texel[1]};
  if (model.image(place.image)->samples > 1) params.sample = place.sample;
  params.primitive = primitive;
  std::optional<Runs> runs;
  try {
    runs.emplace(inquiry, Choice(model, params));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::InvalidParams) throw;
    origin.doubts.push_back(text("Its fragment cannot be followed: {}", error.what()));
    return;
  }

  // Instances, layers and views each run a fragment with this primitive's number.
  std::vector<std::pair<size_t, spirv::Slice>> fitting;
  for (size_t run = 0; run < runs->all().size(); ++run)
    if (!runs->all()[run].discards) fitting.emplace_back(run, runs->slice(run, {{}, location, place.channels}));
  const auto isOther = [&](const auto& each) { return differs(each.second, output); };
  if (!std::ranges::all_of(fitting, isOther)) std::erase_if(fitting, isOther);
  if (fitting.empty()) return void(origin.doubts.emplace_back("The fragment that wrote it was not found."));
  if (fitting.size() > 1)
    origin.doubts.push_back(
        text("{} fragments of the draw could be the one. This is the last to run.", fitting.size()));
  const auto& [run, slice] = fitting.back();
  if (slice.writes.empty() && slice.doubts.empty())
    origin.doubts.emplace_back(location ? "The shader does not write this output, so the value is undefined."
                                        : rasterised);
  BoundPlaces places(model, draw);
  runs->tell(run, slice, places, std::nullopt, origin);
}

bool explainStore(Inquiry& inquiry, model::NodeIndex action, const TexelPlace& place, protocol::ValueOrigin& origin) {
  BoundPlaces places(inquiry.model, action);
  return std::ranges::any_of(places.waysTo(place), [&](const Watched& way) {
    return explainWay(inquiry, action, places, {.place = way, .channels = place.channels}, origin).has_value();
  });
}

bool explainStore(Inquiry& inquiry, model::NodeIndex action, const BytesPlace& place, protocol::ValueOrigin& origin,
                  state::RangeSet& written) {
  BoundPlaces places(inquiry.model, action);
  for (const auto& [way, base, texel] : places.waysTo(place)) {
    const std::optional<spirv::Slice> slice = explainWay(inquiry, action, places, way, origin);
    if (!slice) continue;
    written.add(state::intersection(texel, place.bytes));
    for (const auto& [start, size] : slice->bytes) written.add(state::intersection({base + start, size}, place.bytes));
    return true;
  }
  return false;
}

}  // namespace vkscope::plugins::shaders
