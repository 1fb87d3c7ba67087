// The input is a SPIR-V module. It gets all that the backend reads from one; probes run only in the worker.

#include <algorithm>

#include "replay/spirv/descriptor_flow.h"
#include "replay/spirv/disassembly.h"
#include "replay/spirv/embedded_source.h"
#include "replay/spirv/instruction_cost.h"
#include "replay/spirv/reflection.h"
#include "replay/spirv/sample_sites.h"
#include "replay/spirv/step_sites.h"
#include "replay/spirv/sure_reads.h"
#include "replay/spirv/vertex_outputs.h"
#include "replay/spirv/workgroup_size.h"
#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {
namespace {

void readFields(const spirv::Interface& interface, spirv::TypeIndex type, ByteSpan value) {
  constexpr size_t kFieldsShown = 32;
  for (const spirv::Field& field : spirv::fieldsOf(interface.types, type, "", value.size(), kFieldsShown))
    for (const std::optional<spirv::Number>& number : spirv::numbersOf(interface.types, field, value))
      if (number) spirv::spell(interface.types[field.type].scalar, *number);
}

void readEntryPoint(const spirv::Module& module, const spirv::Words& code, const spirv::ControlFlow& flow,
                    const spirv::ControlFlow::EntryPoint& entry) {
  const spirv::Specialisation specialisation{{0, 0}, {1, UINT64_MAX}, {2, 3}};
  spirv::workgroupSizeOf(code, entry.model, entry.name, specialisation);
  spirv::surelyRead(module, flow, entry.function);
  const std::optional<spirv::Interface> interface =
      spirv::reflectInterface(module, entry.model, entry.name, specialisation);
  expect(interface.has_value(), "an entry point has an interface");
  const ByteSpan value = bytesOf(code.data(), code.size());
  for (const spirv::Interface::Parameter& each : interface->parameters) readFields(*interface, each.type, value);
  if (interface->pushConstants) readFields(*interface, interface->pushConstants->type, value);

  const spirv::SampleSites samples(module, flow, entry.function);
  const spirv::VertexOutputs outputs(module, spirv::Types(module), flow, entry);
  using Purpose = spirv::StepSites::Purpose;
  const spirv::StepSites sites(module, entry.function, specialisation,
                               code.size() % 2 ? Purpose::Flow : Purpose::Steps);
}

}  // namespace

void readShader(ByteSpan input) {
  spirv::Words code(input.size() / sizeof(uint32_t));
  std::copy_n(input.begin(), code.size() * sizeof(uint32_t), reinterpret_cast<uint8_t*>(code.data()));
  const std::optional<spirv::Module> module = spirv::Module::parse(code);
  expect(spirv::reflect(code).has_value() == module.has_value(), "whatever parses can be reflected");
  if (!module) return;
  expect(module->words() == code, "a module is written as it was read");

  const spirv::ControlFlow flow(*module);
  if (!flow.entryPoints.empty()) readEntryPoint(*module, code, flow, flow.entryPoints.front());

  const std::optional<spirv::SourceMap> source = spirv::mapSource(*module);
  const spirv::SourceMap lines = source ? *source : spirv::disassemble(*module);
  expect(lines.lines.size() == module->functions.size(), "every instruction has a line");
  for (const spirv::SourceLine& line : lines.lines) expect(line.file < lines.files.size(), "every line has a file");
  spirv::embeddedSource(*module);

  const spirv::Types types(*module);
  const spirv::DescriptorFlow descriptors(*module, types, true);
  const spirv::InstructionCosts costs(*module);
  for (const spirv::Instruction& each : module->functions) {
    costs.of(each);
    descriptors.usesOf(each);
    if (each.op == SpvOpLoad) types.spanOf(each[2]);
  }
  spirv::Module(*module).stripNonSemantic();
}

}  // namespace vkscope::fuzz
