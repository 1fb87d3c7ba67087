// Debug information in the shapes that DXC and Slang give it. The modules are written here, so neither is needed.
#include <spirv-tools/libspirv.h>

#include <sstream>

#include "protocol/parts/shader_threads.h"
#include "protocol/parts/shader_variables.h"
#include "tests/plugins/shaders/runs.h"

namespace vkscope::scenes {
namespace {

// One buffer of words, and what any module's debug information begins with. A module gives its strings and names.
constexpr const char* kModule = R"(
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 1 1 1
%s_uint = OpString "uint"
%s_main = OpString "main"
%s_twice = OpString "twice"
%s_n = OpString "n"
%s_sum = OpString "sum"
{}
OpName %data "data"
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%toBlock = OpTypePointer StorageBuffer %block
%toWord = OpTypePointer StorageBuffer %uint
%toLocal = OpTypePointer Function %uint
%action = OpTypeFunction %void
%data = OpVariable %toBlock StorageBuffer
{}
%source = DebugSource %s_file
%unit = DebugCompilationUnit %1 %4 %source %5
%none = DebugExpression
%d_uint = DebugTypeBasic %s_uint %32 %6 %0
%d_action = DebugTypeFunction %3 %void
{})";

// "%7" is the constant 7, "Line 7" sets a line, and debug instructions need no prefix.
Words assemble(const std::string& names, const std::string& rest) {
  std::string constants;
  for (int i = 0; i <= 32; ++i) constants += text("%{} = OpConstant %uint {}\n", i, i);
  std::istringstream lines(text(kModule, names, constants, rest));
  std::string whole;
  for (std::string line; std::getline(lines, line); whole += line + "\n") {
    if (line.starts_with("Line ")) line = text("DebugLine %source %{0} %{0} %1 %1", line.substr(5));
    if (line.starts_with("Debug")) line = text("%at{} = {}", whole.size(), line);
    if (const size_t at = line.find("= Debug"); at != std::string::npos) line.insert(at + 2, "OpExtInst %void %debug ");
  }
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(spvContextCreate(SPV_ENV_VULKAN_1_2),
                                                                             spvContextDestroy);
  spv_binary binary = nullptr;
  REQUIRE(spvTextToBinary(context.get(), whole.data(), whole.size(), &binary, nullptr) == SPV_SUCCESS);
  const Words code(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  return code;
}

// As from -fspv-debug=vulkan-with-source, where all is inlined and variables are split into values.
//    3  uint twice(uint n) {
//    4    return n * 2;
//    6  void add(inout uint total, uint more) {
//    7    total += twice(more);
//    9  void main() {
//   11    pair.low = data[0];
//   12    uint sum = 1;
//   13    if (pair.low > 9)
//   14      sum = 2;
//   15    add(sum, pair.low);
//   16    pair.high = sum;
//   17    data[1] = pair.high;
Words dxcModule() {
  return assemble(R"(
%s_file = OpString "sum.hlsl"
%s_setup = OpString "__dxc_setup"
%s_add = OpString "add"
%s_more = OpString "more"
%s_pair = OpString "pair"
%s_low = OpString "low"
%s_high = OpString "high"
OpName %block "type.RWStructuredBuffer.uint"
OpName %main "main")",
                  R"(
%d_low = DebugTypeMember %s_low %d_uint %source %2 %1 %0 %32 %3
%d_high = DebugTypeMember %s_high %d_uint %source %2 %1 %32 %32 %3
%d_Pair = DebugTypeComposite %s_pair %1 %source %2 %1 %unit %s_pair %32 %3 %d_low %d_high
%d_setup = DebugFunction %s_setup %d_action %source %9 %1 %unit %s_setup %3 %9
%d_main = DebugFunction %s_main %d_action %source %9 %1 %unit %s_main %3 %9
%d_add = DebugFunction %s_add %d_action %source %6 %1 %unit %s_add %3 %6
%d_twice = DebugFunction %s_twice %d_action %source %3 %1 %unit %s_twice %3 %3
%inMain = DebugLexicalBlock %source %9 %13 %d_main
%inAdd = DebugLexicalBlock %source %6 %13 %d_add
%inTwice = DebugLexicalBlock %source %3 %13 %d_twice
%pair = DebugLocalVariable %s_pair %d_Pair %source %10 %1 %inMain %4
%sum = DebugLocalVariable %s_sum %d_uint %source %12 %1 %inMain %4
%more = DebugLocalVariable %s_more %d_uint %source %6 %1 %d_add %4 %2
%n = DebugLocalVariable %s_n %d_uint %source %3 %1 %d_twice %4 %1
%mainCall = DebugInlinedAt %9 %d_setup
%addCall = DebugInlinedAt %15 %inMain %mainCall
%addCallAgain = DebugInlinedAt %15 %inMain %mainCall
%twiceCall = DebugInlinedAt %7 %inAdd %addCallAgain
%main = OpFunction %void None %action
%entry = OpLabel
DebugScope %d_setup
DebugFunctionDefinition %d_setup %main
DebugScope %inMain %mainCall
Line 11
%first = OpAccessChain %toWord %data %0 %0
%low = OpLoad %uint %first
DebugValue %pair %low %none %0
Line 12
DebugValue %sum %1 %none
Line 13
%isLarge = OpUGreaterThan %bool %low %9
DebugNoScope
OpSelectionMerge %merge None
OpBranchConditional %isLarge %large %merge
%large = OpLabel
DebugScope %inMain %mainCall
Line 14
DebugValue %sum %2 %none
OpBranch %merge
%merge = OpLabel
%either = OpPhi %uint %1 %entry %2 %large
DebugScope %inMain %mainCall
DebugValue %sum %either %none
DebugScope %d_add %addCall
Line 15
DebugValue %more %low %none
DebugScope %d_twice %twiceCall
Line 7
DebugValue %n %low %none
DebugScope %inTwice %twiceCall
Line 4
%doubled = OpIMul %uint %low %2
DebugScope %inAdd %addCall
Line 7
%total = OpIAdd %uint %either %doubled
DebugScope %inMain %mainCall
DebugValue %sum %total %none
Line 16
DebugValue %pair %total %none %1
Line 17
%second = OpAccessChain %toWord %data %0 %1
OpStore %second %total
OpReturn
OpFunctionEnd)");
}

// As from -g2 -O0, where calls stay, results have names, and a variable's values are also stored in a copy.
//   2  uint twice(uint n) {
//   3    return n * 2;
//   6    uint sum = data[0];
//   7    sum = twice(sum);
//   8    data[1] = sum;
Words slangModule() {
  return assemble(R"(
%s_file = OpString "sum.slang"
OpName %block "RWStructuredBuffer"
OpMemberName %block 0 "__member0"
OpName %main "main"
OpName %twice "twice"
OpName %given "n"
OpName %loaded "sum"
OpName %result "sum"
OpName %doubled "__product"
OpName %copyOfN "_dbgvar_n"
OpName %copyOfSum "_dbgvar_sum")",
                  R"(
%ofWord = OpTypeFunction %uint %uint
%d_main = DebugFunction %s_main %d_action %source %5 %1 %unit %s_main %3 %5
%d_twice = DebugFunction %s_twice %d_action %source %2 %1 %unit %s_twice %3 %2
%sum = DebugLocalVariable %s_sum %d_uint %source %6 %1 %d_main %0
%n = DebugLocalVariable %s_n %d_uint %source %2 %1 %d_twice %0 %1
%main = OpFunction %void None %action
%entry = OpLabel
%copyOfSum = OpVariable %toLocal Function
DebugFunctionDefinition %d_main %main
DebugScope %d_main
Line 6
DebugDeclare %sum %copyOfSum %none
%first = OpAccessChain %toWord %data %0 %0
%loaded = OpLoad %uint %first
DebugValue %sum %loaded %none
OpStore %copyOfSum %loaded
Line 7
%result = OpFunctionCall %uint %twice %loaded
DebugValue %sum %result %none
OpStore %copyOfSum %result
Line 8
%second = OpAccessChain %toWord %data %0 %1
OpStore %second %result
OpReturn
OpFunctionEnd
%twice = OpFunction %uint None %ofWord
%given = OpFunctionParameter %uint
%body = OpLabel
%copyOfN = OpVariable %toLocal Function
DebugFunctionDefinition %d_twice %twice
DebugScope %d_twice
Line 2
DebugDeclare %n %copyOfN %none
DebugValue %n %given %none
OpStore %copyOfN %given
Line 3
%doubled = OpIMul %uint %given %2
OpReturnValue %doubled
OpFunctionEnd)");
}

void dispatch(Scene& scene, const Words& code, const std::string& buffer) {
  const std::vector<Binding> bindings{storage(scene.bufferOf(buffer, {5, 0}))};
  VkDescriptorSetLayout set = setLayoutFor(scene, bindings);
  scene.dispatch(computePipeline(scene, code, set), descriptorSet(scene, set, bindings));
}

// "main:15 add:7 VALUES" for each step.
Strings stacksOf(const protocol::ShaderRun& run) {
  Strings all;
  for (const protocol::ShaderStep& step : run.steps) {
    std::string stack = plain(step.values);
    uint32_t frames = 0;
    for (const auto* each = &step; each; each = each->caller ? &run.steps.at(*each->caller) : nullptr, ++frames)
      stack = text("{}:{} {}", each->function, each->line, stack);
    CHECK(frames == step.depth + 1);
    all.push_back(stack);
  }
  return all;
}

TEST_CASE("DXC's and Slang's debug information gives the source's lines, names, members and calls") {
  Scene scene;
  dispatch(scene, dxcModule(), "of DXC");
  dispatch(scene, slangModule(), "of Slang");
  Trace trace = scene.captureAndOpen();
  const Strings nodes = trace.paths(NodeKind::Dispatch);
  const auto locals = [&](size_t node, uint64_t step, uint64_t frame) {
    std::string all;
    for (const protocol::ShaderVariable& each :
         trace.call<protocol::ListShaderVariables>({.choice = {nodes[node]}, .step = step, .frame = frame}).variables)
      all += text("{} = {}; ", each.name, each.value);
    return all;
  };

  const auto inlined = trace.call<DebugShader>({.node = nodes[0]});
  CHECK(stacksOf(inlined) == Strings{"main:11 pair.low:5", "main:12 sum:1", "main:13 ", "main:15 sum:1",
                                     "main:15 add:6 more:5", "main:15 add:7 ", "main:15 add:7 twice:3 n:5",
                                     "main:15 add:7 twice:4 ", "main:15 add:7 sum:11", "main:16 pair.high:11",
                                     "main:17 data[1]:11"});
  CHECK(locals(0, 7, 0) == "n = 5; ");
  CHECK(locals(0, 7, 1) == "more = 5; ");
  CHECK(locals(0, 10, 0) == "pair = {high: 11, low: 5}; sum = 11; ");
  CHECK(trace.call<protocol::RunShader>({.choice = {nodes[0]}, .from = 3, .motion = protocol::Motion::Over}).step == 9);
  const auto across = trace.call<protocol::ListShaderThreads>({.choice = {nodes[0]}, .step = 6, .variable = "n"});
  CHECK(across.threads.at(0).numbers.value().at(0).text == "5");

  CHECK(stacksOf(trace.call<DebugShader>({.node = nodes[1]})) ==
        Strings{"main:6 sum:5", "main:7 ", "main:7 twice:2 n:5", "main:7 twice:3 return:10", "main:7 sum:10",
                "main:8 data[1]:10"});
  CHECK(locals(1, 3, 0) == "n = 5; ");
  CHECK(locals(1, 5, 0) == "sum = 10; ");
  CHECK(trace.call<protocol::ListShaderVariables>({.choice = {nodes[1]}, .step = 6, .expression = "data[0] + data[1]"})
            .whole.value()
            .value == "15");
  CHECK(trace.words("of DXC") == Words{5, 11});
  CHECK(trace.words("of Slang") == Words{5, 10});
}

}  // namespace
}  // namespace vkscope::scenes
