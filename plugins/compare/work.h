// One trace as it is compared: frames, passes and commands, each with its facts and the keys that it is aligned by.
#pragma once

#include <array>

#include "plugins/compare/facts.h"

namespace vkscope::plugins::compare {

// The program's own data that a command may read.
struct Read {
  const model::PlacedAccess* access = nullptr;
  std::vector<Piece> pieces;
  Weight weight = Weight::Cause;
};

// Submits, command buffers and debug groups are no items, so that work keeps its partner when it moves between them.
struct Item {
  static constexpr size_t kTiers = 6;
  static constexpr size_t kExact = 0;  // All its facts, and those of its children.
  static constexpr size_t kShape = 1;  // The same work, perhaps with other values.

  model::NodeIndex node = model::kRoot;
  std::string name;  // Of the debug group around it.
  CommandFacts facts;
  std::vector<Read> reads;
  std::vector<const model::PlacedAccess*> writes;  // With discards.
  uint64_t resources = 0;                          // A hash of what it names, and its pass does.
  std::array<uint64_t, kTiers> keys{};             // From the finest to the coarsest.
  std::vector<Item> children;
};

// Immutable once made. The model and the table must outlive it.
struct Work {
  Work(const model::Model& model, const model::AccessTable& table);
  Work(Work&&) = default;

  const model::Model& model;
  const model::AccessTable& table;
  std::set<api::Id> uniforms;   // The buffers that shaders read as such.
  std::set<std::string> notes;  // What it has that is not compared.
  Blocks blocks;
  Item root;
};

}  // namespace vkscope::plugins::compare
