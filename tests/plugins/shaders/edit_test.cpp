// Shaders are edited in scenes whose pixels and words follow from the new text by hand.
#include <algorithm>
#include <atomic>
#include <filesystem>

#include "backend/host.h"
#include "protocol/parts/insights.h"
#include "protocol/parts/pipeline_objects.h"
#include "protocol/parts/position.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/shader_edit.h"
#include "protocol/parts/textures.h"
#include "replay/base/file.h"
#include "replay/image/picture.h"
#include "tests/plugins/shaders/runs.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/raw_draws.h"

namespace vkscope::scenes {
namespace {

using protocol::EditOutcome;
using protocol::EditShader;
using protocol::EditShaderParams;
using protocol::GetEditDifference;
using protocol::GetShaderCode;
using protocol::ListShaderEdits;
using protocol::RevertShader;

std::string replaced(std::string source, const std::string& from, const std::string& to) {
  REQUIRE_MESSAGE(source.find(from) != std::string::npos, from);
  return source.replace(source.find(from), from.size(), to);
}

std::string written(const std::string& path, const std::string& contents) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  writeWholeFile(path, bytesOf(contents.data(), contents.size()));
  return path;
}

std::string saidBy(const EditOutcome& outcome) {
  std::string all;
  for (const protocol::EditDiagnostic& each : outcome.diagnostics)
    all += text("{}:{}: {}: {}\n", each.file.value_or(""), each.line.value_or(0), each.severity, each.message);
  return all;
}

EditOutcome accept(Trace& trace, const EditShaderParams& params) {
  EditOutcome outcome = trace.call<EditShader>(params);
  REQUIRE_MESSAGE(outcome.applied, saidBy(outcome));
  return outcome;
}

void refuse(Trace& trace, const EditShaderParams& params, const std::string& words) {
  const uint64_t revision = trace.call<ListShaderEdits>().revision;
  const EditOutcome outcome = trace.call<EditShader>(params);
  CHECK_FALSE(outcome.applied);
  checkSays(saidBy(outcome), words);
  CHECK(trace.call<ListShaderEdits>().revision == revision);
}

constexpr const char* kTint = R"(#version 450
layout(location = 0) out vec4 color;
void main() {
  float green = 0.0;
  color = vec4(1, green, 0, 1);
})";

constexpr const char* kAdd = R"(#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Totals { uint totals[]; };
layout(push_constant) uniform Constants { uint amount; };
void main() { totals[gl_GlobalInvocationID.x] += amount; })";

// With the constant 100, on a new buffer of that name.
void dispatchAdding(Scene& scene, const char* name, const Words& code, const char* entry) {
  VkShaderModule module = shaderModule(scene, code);
  const Buffer totals = scene.bufferOf(name, sequence(16));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  const VkPipelineShaderStageCreateInfo stage{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, entry};
  scene.dispatch(computePipeline(scene, stage, layout), descriptorSet(scene, layout, {storage(totals)}), {100});
}

TEST_CASE("edit: later passes, the source, the debugger and the profile follow an edit, and a revert undoes it") {
  Scene scene;
  const Image lit = scene.colorImage("lit");
  const Image screen = scene.colorImage("screen");
  scene.pass("light")
      .clear(lit, kBlue)
      .store(lit)
      .draw({.rect = kRight, .fragment = withLines(replaced(kTint, "#version 450", ""))});
  scene.pass("post").clear(screen).store(screen).draw(fetching(lit));
  Trace trace = scene.captureAndOpen();
  const Bytes file = readFile(trace.path());
  const std::string draw = trace.paths(NodeKind::Draw).at(0);
  trace.call<protocol::GoTo>({.node = draw});
  trace.call<protocol::ListPassTimes>();
  const Bytes profiles = readFile(trace.path() + ".profile-cache");
  const uint64_t profiled = trace.call<protocol::GetProfileStatus>().revision;
  REQUIRE(trace.words("screen") == painted(kBlue, {{kRight, kRed}}));

  // The text that a view shows lacks the preamble, with its #version.
  const std::string shader = trace.call<DebugShader>({.node = draw, .pixel = Words{9, 2}}).shader;
  const std::string own = trace.call<GetShaderCode>({.shader = shader}).text;
  const std::string edited = replaced(own, "0.0;", "gl_FragCoord.y < 8 ? 0.2 : gl_FragCoord.y > 15 ? 1.0 : 0.0;");
  CHECK(saidBy(accept(trace, {.shader = shader, .text = edited})) == "");
  const Words expected = painted(kBlue, {{kRight, kRed}, {{8, 0, 8, 8}, 0xff0033ff}, {{8, 15, 8, 1}, kYellow}});
  CHECK(trace.words("screen") == expected);
  checkSays(trace.call<GetShaderCode>({.shader = shader}).text, "? 0.2 :");
  CHECK(writesOf(trace.call<DebugShader>({.node = draw, .pixel = Words{9, 2}})).at(0) == "3 green:0.2");
  CHECK(trace.call<protocol::GetPosition>().node.value_or(protocol::Node{}).path == draw);
  trace.call<protocol::ListPassTimes>();
  const protocol::ProfileStatus status = trace.call<protocol::GetProfileStatus>();
  CHECK(status.revision > profiled);
  CHECK_FALSE(status.profile.value_or(protocol::ProfileInfo{.cached = true}).cached);
  CHECK(readFile(trace.path() + ".profile-cache") == profiles);
  trace.checkReplay();

  const protocol::EditDifference difference = trace.call<GetEditDifference>();
  CHECK(difference.resource == "screen");
  CHECK(difference.total == 256);
  CHECK(difference.differing == 72);
  CHECK(difference.largest == 1.0);
  CHECK(difference.pixel == Words{8, 15});
  CHECK(difference.warnings.empty());
  const auto picture = [&](protocol::EditSide side) {
    return trace.call<protocol::GetEditPicture>({.show = side, .width = 8, .height = 8}).picture.data.bytes;
  };
  const auto tile = [&] {
    return trace.call<protocol::GetTextureTile>({.resource = "screen", .width = 8, .height = 8, .whole = true})
        .picture.data.bytes;
  };
  const Bytes before = picture(protocol::EditSide::Before);
  CHECK(picture(protocol::EditSide::After) == tile());
  CHECK(before != tile());
  // At half the size: a fifth of the largest change is red, and that itself white.
  Words heat(64, kBlack);
  for (size_t x = 4; x < 8; ++x) {
    for (size_t y = 0; y < 4; ++y) heat[(8 * y) + x] = 0xff0000eb;
    heat[(8 * 7) + x] = kWhite;
  }
  const ByteSpan rgba = bytesOf(heat.data(), heat.size());
  CHECK(picture(protocol::EditSide::Difference) == image::encodePng({8, 8, {rgba.begin(), rgba.end()}}));
  const protocol::EditTime time = trace.call<protocol::GetEditTime>();
  CHECK(time.pairs >= 3);
  CHECK(time.lowNs <= time.changeNs);
  CHECK(time.changeNs <= time.highNs);
  CHECK((time.lowNs > 0 || time.highNs < 0 || time.verdict == "withinNoise"));

  refuse(trace, {.shader = shader, .text = replaced(edited, "green, 0", "grean, 0")}, ":4: error: 'grean'");
  CHECK(trace.words("screen") == expected);
  CHECK(trace.call<ListShaderEdits>().edits.at(0).users == Strings{shader});

  CHECK(trace.call<RevertShader>().edits.empty());
  CHECK(trace.words("screen") == painted(kBlue, {{kRight, kRed}}));
  CHECK(before == tile());
  CHECK(trace.call<GetEditDifference>().differing == 0);
  accept(trace, {.shader = shader, .text = edited});
  accept(trace, {.shader = shader, .text = own});
  CHECK(trace.call<ListShaderEdits>().edits.empty());

  // The target is UNORM, so no pixel shows the NaN.
  const test::TemporaryFolder user;
  const std::string root = written(user / "root.frag", replaced(kTint, "0.0;", "0.5 + sqrt(12 - gl_FragCoord.x);"));
  const Outcome plain =
      runVkscope({"edit", trace.path(), root, "--node", draw, "--no-time", "--difference", user / "where.png"});
  checkSays(plain.output, "--nan tells");
  checkSays(plain.output, text("Saved the difference to {}: black is unchanged", user / "where.png"));
  const Outcome searched = runVkscope({"edit", trace.path(), root, "--node", draw, "--no-time", "--nan"});
  checkSays(searched.output, "Sqrt makes the first NaN");
  checkSays(searched.output, "root.frag:4");
  checkSays(searched.output, "the unedited trace makes none");
  CHECK(readFile(trace.path()) == file);
}

TEST_CASE("edit: saving an include edits each shader that was built from it, with its macros and entry point") {
  const test::TemporaryFolder built;
  const test::TemporaryFolder user;
  const std::string body = replaced(replaced(kAdd, "+= amount", "+= scaled(amount) + STEP"), "void main",
                                    "#include \"../lib/scale.glsl\"\n#define LATER\nvoid main");
  const std::string main = replaced(body, "\n", "\n#extension GL_GOOGLE_include_directive : require\n");
  const std::string scale = "uint scaled(uint n) {\n  return 2 * n;\n}\n";
  written(built / "shaders/lib/scale.glsl", scale);
  const std::string source = written(built / "shaders/passes/add.comp", main);
  Scene scene;
  for (const auto& [name, options] : {std::pair("first", "-g"), std::pair("second", "-gVS")}) {
    const Outcome made = run({GLSLANG, "-V", options, text("-DSTEP={}", std::string_view(name).size()), "-e", "add",
                              "--source-entrypoint", "main", source, "-o", built / "add.spv"});
    REQUIRE_MESSAGE(made.status == 0, made.output);
    const Bytes binary = readFile(built / "add.spv");
    if (std::string(binary.begin(), binary.end()).find("STEP=") == std::string::npos)
      SKIP_TEST("this glslang does not record its macros");
    dispatchAdding(scene, name, wordsOf(binary), "add");
  }
  Trace trace = scene.captureAndOpen();
  REQUIRE(trace.words("second") == sequence(16, 206));

  // As an editor on Windows saves it.
  const std::string saved =
      written(user / "lib/scale.glsl", "\xEF\xBB\xBFuint scaled(uint n) {\r\n  return 3 * n;\r\n}\r\n");
  const EditOutcome outcome = accept(trace, {.file = saved});
  CHECK(outcome.shaders.size() == 2);
  CHECK(saidBy(outcome) == "");
  CHECK(trace.words("first") == sequence(16, 305));
  CHECK(trace.words("second") == sequence(16, 306));
  CHECK(trace.call<GetShaderCode>({.shader = outcome.shaders[0].id}).file == source);
  const protocol::EditDifference difference = trace.call<GetEditDifference>({.resource = "first"});
  CHECK(difference.differing == 32);
  CHECK(difference.offset == 0);
  refuse(trace, {.file = saved, .text = replaced(scale, "2 * n", "2 * m")}, saved + ":2: error: 'm'");
  const std::string typo = replaced(scale, "return 2 * n", "uint k = abs(m);\n  return k");
  const EditOutcome misspelt = trace.call<EditShader>({.file = saved, .text = typo});
  CHECK_FALSE(misspelt.diagnostics.empty());
  for (const protocol::EditDiagnostic& each : misspelt.diagnostics) CHECK_MESSAGE(each.file == saved, each.message);
  // The debugger knows a file by its path's end too.
  const std::string dispatch = trace.paths(NodeKind::Dispatch).at(0);
  const auto stepsAt = [&](const char* name) {
    protocol::DebugShaderParams params{.node = dispatch};
    params.file = name;
    params.line = 2;
    return trace.call<DebugShader>(params).steps;
  };
  checkSays(stepsAt("scale.glsl").at(0).file, "lib/scale.glsl");
  CHECK_THROWS(stepsAt("cale.glsl"));
  refuse(trace, {.file = written(user / "wide/scale.glsl", std::string("u\0i\0n\0t\0", 8))}, "UTF-16");

  // The other file's edit stays, and a new include is read from beside the user's file.
  written(user / "passes/extra.glsl", "const uint extra = 1000;\n");
  const std::string more = replaced(replaced(main, "+ STEP", "+ extra"), "void", "#include \"extra.glsl\"\nvoid");
  accept(trace, {.file = written(user / "passes/add.comp", more)});
  CHECK(trace.words("first") == sequence(16, 1300));
  CHECK(trace.call<RevertShader>({.shader = outcome.shaders[0].id}).edits.size() == 1);
  CHECK(trace.words("first") == sequence(16, 205));
  CHECK(trace.words("second") == sequence(16, 1300));
  CHECK(trace.call<RevertShader>({.file = saved}).edits.empty());
  checkSays(trace.refusal<EditShader>({.file = "other.comp", .text = main}), "no shader of the trace was built from");

  const Outcome report = runVkscope({"edit", trace.path(), saved, "--resource", "second", "-o", user / "second.bin"});
  CHECK(report.status == 1);
  checkSays(report.output, "32 of 64 bytes differ, the first at offset 0");
  checkSays(report.output, "pairs of replays");
  CHECK(wordsOf(readFile(user / "second.bin")) == sequence(16, 306));
  const Outcome broken = runVkscope({"edit", trace.path(), written(saved, "uint scaled(\n;"), "--json"});
  CHECK(broken.status == 2);
  checkSays(broken.errors, saved + ":2");
  checkSays(broken.output, R"("applied": false)");
}

TEST_CASE("edit: a trace's options and includes do not lead the compiler to other files") {
  const test::TemporaryFolder built;
  const test::TemporaryFolder user;
  const std::string main = R"(// OpModuleProcessed shift-ubo-binding 0 secret
#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Totals { uint totals[]; };
#include "step.glsl"
#ifndef STEP
#include "../outside.glsl"
#endif
void main() { totals[gl_GlobalInvocationID.x] += STEP; })";
  written(built / "shaders/step.glsl", "#define STEP 1\n");
  const Outcome made = run(
      {GLSLANG, "--target-env", "vulkan1.1", "-g", written(built / "shaders/add.comp", main), "-o", built / "add.spv"});
  REQUIRE_MESSAGE(made.status == 0, made.output);
  Scene scene;
  dispatchAdding(scene, "totals", wordsOf(readFile(built / "add.spv")), "main");
  Trace trace = scene.captureAndOpen();
  const std::string outside = written(user / "outside.glsl", "#define STEP 7\n");

  // Only in a folder like the program's is the one above it a part of the shader's sources.
  refuse(trace, {.file = written(user / "other/step.glsl", "")}, "../outside.glsl");
  accept(trace, {.file = written(user / "shaders/step.glsl", "")});
  CHECK(trace.words("totals") == sequence(16, 7));

  std::string climbing = outside;
  for (int i = 0; i < 40; ++i) climbing.insert(0, "/..");
  for (const std::string& path : {outside, climbing.substr(1)})
    refuse(trace, {.file = "step.glsl", .text = text("#include \"{}\"\n", path)}, "leads out of the shader's files");
}

TEST_CASE("edit: requests that overlap an edit, and the timing mode") {
  SKIP_ON_MESA_22("crashes while this dispatch is measured");
  Scene scene;
  scene.dispatch({.shader = kAdd, .bindings = {storage(scene.bufferOf("totals", sequence(16)))}, .constants = {100}});
  Trace trace = scene.captureAndOpen();
  const EditShaderParams edit{.node = trace.paths(NodeKind::Dispatch).at(0), .text = replaced(kAdd, "+=", "*=")};
  backend::Host host;
  std::atomic<int> insightEvents = 0;
  const auto subscription = host.subscribe(
      [&](const std::string& event) { insightEvents += event.find("insights/changed") != std::string::npos; });
  // It does something else at a request's first report of progress.
  const auto interrupting = [](std::function<void()> other) {
    plugins::Caller caller;
    caller.monitor.progress = [other = std::move(other)](const std::string&, double) mutable {
      if (other) std::exchange(other, nullptr)();
    };
    return caller;
  };
  host.call<protocol::OpenTrace>({.path = trace.path()}, {});
  host.call<protocol::ListPassTimes>({.mode = protocol::TimingMode::Overlapped, .measure = false}, {});

  // One that waits for its turn can be cancelled, and then does nothing.
  plugins::Caller cancelled;
  cancelled.monitor.cancelled = [] { return true; };
  const auto revertTooLate = [&] { CHECK_THROWS_WITH(host.call<RevertShader>({}, cancelled), "cancelled"); };
  REQUIRE(host.call<EditShader>(edit, interrupting(revertTooLate)).applied);
  CHECK(host.call<ListShaderEdits>({}, {}).edits.size() == 1);

  const protocol::ProfileInfo profile =
      host.call<protocol::ListPassTimes>({}, {}).profile.value_or(protocol::ProfileInfo{});
  const auto saysWhyNot = [](const std::string& note) { return note.starts_with("Passes are timed in isolation"); };
  CHECK((profile.mode == protocol::TimingMode::Overlapped || std::ranges::any_of(profile.notes, saysWhyNot)));

  // What is found about shaders that have gone meanwhile is no news.
  const protocol::ListInsightsParams check{.prove = true, .rule = "validation"};
  host.call<protocol::ListInsights>(check, interrupting([&] { host.call<RevertShader>({}, {}); }));
  CHECK(host.call<ListShaderEdits>({}, {}).edits.empty());
  CHECK(insightEvents == 0);
  host.call<protocol::ListInsights>(check, {});
  CHECK(insightEvents == 1);

  const plugins::Caller closing = interrupting([&] { host.call<protocol::CloseTrace>({}, {}); });
  CHECK_THROWS_WITH(host.call<EditShader>(edit, closing), "cancelled");
  CHECK(host.call<protocol::ListTraces>({}, {}).total == 0);
}

TEST_CASE("edit: HLSL, assembly, a binary and the user's own compiler; one that never ends is stopped") {
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", sequence(16));
  scene.dispatch({.shader = kAdd, .bindings = {storage(totals)}, .constants = {100}});
  const std::string idle = replaced(kAdd, "totals[gl_", "if (amount == 0) totals[gl_");
  scene.dispatch(
      {.shader = idle, .bindings = {storage(scene.buffer("idle"))}, .constants = {1}, .groups = {30000, 1, 1}});
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);
  const test::TemporaryFolder folder;

  const std::string hlsl = R"([[vk::binding(0)]] RWStructuredBuffer<uint> totals;
    [numthreads(16, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { totals[id.x] *= 7; })";
  const std::string shader = accept(trace, {.node = node, .text = kAdd}).shaders.at(0).id;
  // The glslang that Debian 12 has with that driver makes invalid SPIR-V 1.4 of a structured buffer.
  if (!isMesa22()) {
    accept(trace, {.node = node, .file = "times.hlsl", .text = hlsl});
    CHECK(trace.words("totals") == sequence(16, 0, 7));
    accept(trace, {.file = "times.hlsl", .text = replaced(hlsl, "7", "9")});
    CHECK(trace.words("totals") == sequence(16, 0, 9));
  }
  trace.call<RevertShader>();

  refuse(trace, {.node = node, .text = replaced(kAdd, "= 16", "= 1024, local_size_y = 64")},
         "needs a maxComputeWorkGroupInvocations above");
  refuse(trace,
         {.node = node,
          .text = replaced(replaced(kAdd, "uint totals", "float totals"), "totals[gl_GlobalInvocationID.x] += amount",
                           "atomicAdd(totals[0], 1.0)")
                      .insert(13, "#extension GL_EXT_shader_atomic_float : require\n")},
         "the program did not enable");

  const std::string listing = trace.call<GetShaderCode>({.shader = shader}).text;
  accept(trace, {.shader = shader, .text = replaced(listing, "OpIAdd", "OpIMul")});
  CHECK(trace.words("totals") == sequence(16, 0, 100));
  accept(trace, {.shader = shader, .text = replaced(listing, "OpIAdd", "OpIMul") + "\n; A remark."});
  checkSays(trace.call<ListShaderEdits>().edits.at(0).files.at(0).text, "; A remark.");
  const std::string above = listing.substr(0, listing.find("OpIAdd"));
  refuse(trace, {.shader = shader, .text = replaced(listing, "OpIAdd", "OpAdd")},
         text(":{}: error: Invalid Opcode name 'OpAdd'", std::ranges::count(above, '\n') + 1));
  refuse(trace, {.shader = shader, .text = replaced(listing, "OpIAdd", "OpFAdd")}, "spirv-val refuses");
  refuse(trace, {.shader = shader, .text = replaced(listing, "\"main\"", "\"other\"")}, "entry point named \"main\"");

  const Words code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, replaced(kAdd, "+= amount", "+= 2 * amount"));
  writeWholeFile(folder / "ready.spv", bytesOf(code.data(), code.size()));
  accept(trace, {.shader = shader, .file = folder / "ready.spv"});
  CHECK(trace.words("totals") == sequence(16, 200));
  refuse(trace, {.shader = shader, .file = written(folder / "text.spv", "text")}, "not a SPIR-V binary");
  refuse(trace, {.shader = shader, .file = written(folder / "empty.comp", "")}, "The shader's file is empty");
  refuse(trace, {.shader = shader, .text = " \r\n"}, "The shader's text is empty");
  checkSays(trace.refusal<EditShader>({.node = node, .file = "a.slang", .text = "x"}), "VKSCOPE_SHADER_COMPILER");

  const std::string compiler = text(R"("{}" -V -S {{stage}} "-DBY=2 + 3" {{input}} -o {{output}})", GLSLANG);
  const std::string times = written(folder / "times.comp", replaced(kAdd, "+= amount", "*= BY"));
  const Outcome report = runVkscope({"edit", trace.path(), times, "--node", node, "--compiler", compiler, "--no-time",
                                     "--resource", "totals", "-o", folder / "times.bin"});
  REQUIRE_MESSAGE(report.status == 1, report.errors);
  CHECK(wordsOf(readFile(folder / "times.bin")) == sequence(16, 0, 5));

  test::Served served({{"VKSCOPE_SHADER_COMPILER", compiler}, {"VKSCOPE_EDIT_SECONDS", "1"}});
  served.call<protocol::OpenTrace>({.path = trace.path()});
  const auto words = [&] {
    served.call<protocol::SaveResource>({.resource = "totals", .file = folder / "totals.bin"});
    return wordsOf(readFile(folder / "totals.bin"));
  };
  CHECK(saidBy(served.call<EditShader>({.node = node, .text = replaced(kAdd, "+= amount", "*= BY")})) == "");
  CHECK(words() == sequence(16, 0, 5));

  // lavapipe ends a loop after 65535 iterations, but for half a million invocations that is many minutes' work.
  const std::string endless =
      replaced(kAdd, "totals[gl_GlobalInvocationID.x] += amount;", "while (amount != 0) atomicAdd(totals[0], 1);");
  const EditOutcome stopped = served.call<EditShader>({.node = trace.paths(NodeKind::Dispatch).at(1), .text = endless});
  CHECK_FALSE(stopped.applied);
  checkSays(saidBy(stopped), "may never end");
  CHECK(words() == sequence(16, 0, 5));
}

TEST_CASE("edit: one that does not fit the layout, the vertex input or its neighbours is refused, by name") {
  const std::string vertex = text("#version 450\n{}", kColumnShader);
  const std::string fragment = R"(#version 450
layout(binding = 0) uniform sampler2D source;
layout(location = 0) flat in vec4 shade;
layout(location = 0) out vec4 color;
void main() { color = shade * texelFetch(source, ivec2(0), 0); })";
  Scene scene;
  const Image source = scene.image("source");
  const Image target = scene.colorImage("target");
  const Buffer idle = scene.bufferOf("idle", sequence(16));
  const Buffer hidden = scene.bufferOf("hidden", sequence(16));
  const std::vector<Binding> bindings{sampled(source), uniform(idle), uniform(hidden)};
  VkDescriptorSetLayout layout =
      setLayout(scene, {{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1},
                        {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
                        {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_VERTEX_BIT}});
  VkDescriptorSet set = descriptorSet(scene, layout, bindings);
  const Pipeline pipeline = graphicsPipeline(scene, vertex, fragment, layout, {.colors = {target.format}});
  scene.clear(source, kWhite).barrier({{source, bindings[0].layout}});
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    pipeline.bind(commands.commandBuffer(), set, {0, 0, 0, 0, 0x3f800000, 0, 0, 0x3f800000});
    vkCmdDraw(commands.commandBuffer(), 6, 1, 0, 0);
  });
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Draw).at(0);
  const auto reading = [&](const std::string& declaration, const std::string& value) {
    return EditShaderParams{
        .node = node,
        .text =
            replaced(fragment, "void main() { color =", text("{}\nvoid main() {{ color = {} +", declaration, value))};
  };
  refuse(trace, reading("layout(binding = 7) uniform U { vec4 v; } extra;", "extra.v"),
         ":6: error: \"extra\" (set 0, binding 7) is not in the layout");
  refuse(trace, reading("layout(set = 1, binding = 0) uniform U { vec4 v; };", "v"), "(set 1, binding 0) is not in");
  refuse(trace, reading("layout(binding = 1) readonly buffer U { vec4 v; };", "v"),
         "binding 1) is a storage buffer, but");
  refuse(trace, reading("layout(binding = 1) uniform U { vec4 v; } u[3];", "u[2].v"), "binding 1) has 3 descriptors");
  refuse(trace, reading("layout(binding = 2) uniform U { vec4 v; };", "v"),
         "binding 2) is not visible to the fragment");
  refuse(trace, reading("layout(push_constant) uniform U { vec4 a[8], late; };", "late"),
         "\"late\" (bytes 128 to 143)");
  refuse(trace, reading("layout(location = 3) in vec4 more;", "more"), "reads \"more\" (location 3), but the vertex");
  refuse(trace, {.node = node, .text = replaced(replaced(fragment, "sampler2D", "sampler3D"), "ivec2", "ivec3")},
         "binding 0) has the type sampler3D");
  refuse(trace, {.node = node, .text = replaced(replaced(fragment, "out vec4", "out uvec4"), "shade * ", "uvec4(1); ")},
         "gives unsigned integers");
  const auto inVertex = [&](const std::string& from, const std::string& to) {
    return EditShaderParams{.node = node, .stage = "vertex", .text = replaced(vertex, from, to)};
  };
  refuse(trace, inVertex("void main() {", "layout(location = 2) in float size;\nvoid main() { gl_PointSize = size;"),
         "\"size\" (location 2) takes floats, but the vertex input");
  refuse(trace, inVertex("location = 0", "location = 1"), "reads \"shade\" (location 0)");
  CHECK(trace.words("target") == painted(kBlack, {{columns(0), kRed}}));

  accept(trace, reading("layout(push_constant) uniform U { vec4 a[8], unread; };", "a[0]"));
  checkSays(saidBy(accept(trace, reading("layout(binding = 1) uniform U { vec4 v; };", "v"))),
            "binding 1), so the trace may not hold");

  // The extension chooses among a pipeline's stages.
  const std::string id = trace.call<DebugShader>({.node = node}).shader;
  const std::string whole = id.substr(0, id.find('/'));
  CHECK(accept(trace, {.shader = whole, .file = "new.frag", .text = fragment}).shaders.at(0).id == whole + "/shader2");
  CHECK(accept(trace, {.node = node, .file = "new.vert.glsl", .text = vertex}).shaders.at(0).id == whole + "/shader1");
  checkSays(trace.refusal<EditShader>({.shader = whole, .file = "new.glsl", .text = fragment}),
            "is 2 shaders; choose one");
  trace.call<RevertShader>();

  // Two edits may need one another.
  const std::string first =
      accept(trace,
             inVertex("void main() {", "layout(location = 3) out vec4 more;\nvoid main() { more = vec4(0, 1, 0, 0);"))
          .shaders.at(0)
          .id;
  accept(trace, reading("layout(location = 3) in vec4 more;", "more"));
  checkSays(trace.refusal<RevertShader>({.shader = first}), "another edit needs this one");
  CHECK(trace.words("target") == painted(kBlack, {{columns(0), kYellow}}));
}

TEST_CASE("edit: code that is inline in a library") {
  const std::vector<const char*> extensions{VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                            VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& all) { all.vulkan13.pNext = &feature; }});
  const Image target = scene.colorImage("target");
  VkPipeline library = VK_NULL_HANDLE;
  VkPipelineLibraryCreateInfoKHR linked{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 1, &library};
  VkGraphicsPipelineLibraryCreateInfoEXT rest{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &linked,
                                              VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                                                  VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT};
  const auto adjust = [&](GraphicsState& state) {
    const Words words = compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, kTint);
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 4 * words.size(),
                                        words.data()};
    const VkPipelineShaderStageCreateInfo stage{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                &code,
                                                0,
                                                VK_SHADER_STAGE_FRAGMENT_BIT,
                                                VK_NULL_HANDLE,
                                                "main"};
    auto formats = *static_cast<const VkPipelineRenderingCreateInfo*>(state.info.pNext);
    const VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                      &formats, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
    VkGraphicsPipelineCreateInfo info = state.info;
    info.pNext = &part;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = 1;
    info.pStages = &stage;
    require(vkCreateGraphicsPipelines(scene.device(), VK_NULL_HANDLE, 1, &info, nullptr, &library), "making a library");
    scene.own(library, vkDestroyPipeline);
    linked.pNext = state.info.pNext;
    state.info.pNext = &rest;
    state.info.stageCount = 1;
  };
  scene.pass().clear(target).store(target).draw({.rect = kLeft, .fragment = kTint, .adjust = adjust});
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Draw).at(0);
  checkSays(accept(trace, {.node = node, .text = replaced(kTint, "0.0", "1.0")}).shaders.at(0).label, "inline code");
  CHECK(trace.words("target") == painted(kBlack, {{kLeft, kYellow}}));
}

#ifdef VK_EXT_shader_object
TEST_CASE("edit: a shader object") {
  SKIP_WITHOUT(VK_EXT_SHADER_OBJECT_EXTENSION_NAME);
  VkPhysicalDeviceShaderObjectFeaturesEXT feature{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, nullptr,
                                                  VK_TRUE};
  Scene scene({.extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME},
               .features = [&](Features& all) { all.vulkan13.pNext = &feature; }});
  const Buffer totals = scene.bufferOf("totals", sequence(16));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(totals)});
  const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
  const Words code = compileGlsl(stage, kAdd);
  const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, 128};
  const VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   .stage = stage,
                                   .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   .codeSize = 4 * code.size(),
                                   .pCode = code.data(),
                                   .pName = "main",
                                   .setLayoutCount = 1,
                                   .pSetLayouts = &layout,
                                   .pushConstantRangeCount = 1,
                                   .pPushConstantRanges = &constants};
  VkShaderEXT shader = VK_NULL_HANDLE;
  REQUIRE(SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), 1, &info, nullptr, &shader) == VK_SUCCESS);
  scene.own(shader, SCENE_FUNCTION(vkDestroyShaderEXT));
  computePipeline(scene, kAdd, layout).bind(scene.commandBuffer(), set, {100});
  SCENE_FUNCTION(vkCmdBindShadersEXT)(scene.commandBuffer(), 1, &stage, &shader);
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);
  checkSays(accept(trace, {.node = node, .text = replaced(kAdd, "+=", "*=")}).shaders.at(0).id, "shader");
  CHECK(trace.words("totals") == sequence(16, 0, 100));
  refuse(trace, {.node = node, .text = replaced(kAdd, "binding = 0", "binding = 1")},
         "binding 1) is not in the layout");
}
#else
TEST_CASE("VK_EXT_shader_object") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_shader_object"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
