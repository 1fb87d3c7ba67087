// Builds the command tree from calls and commands, given in the order in which they run.
#pragma once

#include <array>
#include <map>

#include "replay/model/model.h"

namespace vkscope::model {

// Scopes need not nest: a label can outlast its command buffer or its frame. A scope that is still open when one
// around it closes goes on in a new node. Only a render pass is never split; what closes inside one waits for its end.
class TreeBuilder {
 public:
  TreeBuilder(Tree& tree, Counts& counts, std::function<std::string(Id)> nameOf);

  void beginFrame(uint32_t number);
  void endFrame();
  // Labels belong to a queue. Those of the queue that was used last are the ones in force.
  void useQueue(Id queue);
  void reopenLabel(bool onQueue, std::string_view name);

  // For a later part of a submit, `previous` is what this gave for the part before.
  NodeIndex beginSubmit(const api::Record& call, uint32_t number, NodeIndex previous);
  void endSubmit();
  // Closes a render pass that a faulty program left open.
  void endBatch();
  void beginCommandBuffer(const api::Record& begin, std::string name, bool secondary);
  void endCommandBuffer();
  // A call on the host, or a command.
  void add(const api::Record& record);
  void finish();
  // Some were nested too deeply to have a group.
  bool droppedLabels() const { return droppedLabels_; }

 private:
  struct Scope {
    Node node;
    std::string label;
    bool onQueue = false;
    bool ended = false;          // It waits for the render pass inside it.
    NodeIndex index = kRoot;     // Its present node; kRoot when it has none.
    NodeIndex previous = kRoot;  // Its last closed node.
    std::array<uint32_t, 10> childrenByKind{};

    bool isLabel(bool queue) const { return node.kind == NodeKind::Group && onQueue == queue; }
  };
  struct Labels {
    std::vector<Scope> onQueue;
    std::vector<Scope> inCommands;
    // Begun past the limit on depth, so their ends close nothing.
    size_t droppedOnQueue = 0;
    size_t droppedInCommands = 0;
  };

  template <class Predicate>
  std::optional<size_t> innermost(Predicate matches) const;
  std::optional<size_t> openRenderPass() const;
  void open(Scope scope);
  void close(std::optional<size_t> place);
  void giveNodes();
  void takeNodes(size_t from);
  void setAside(bool onQueue);
  void bringBack(bool onQueue);
  NodeIndex append(Node node, Scope& parent);
  void addLeaf(NodeKind kind, const api::Record& record);
  void openPass(PassKind kind);
  void closeRenderPass();
  void endRun();

  Tree& tree_;
  Counts& counts_;
  std::vector<Scope> stack_;
  std::map<Id, Labels> labels_;
  Id queue_ = 0;
  bool suspends_ = false;
  bool droppedLabels_ = false;
};

}  // namespace vkscope::model
