#include "replay/spirv/thread_probe.h"

#include <algorithm>
#include <cstddef>

#include "replay/spirv/control_flow.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/rewriter.h"
#include "replay/spirv/type_reader.h"
#include "replay/spirv/value_words.h"

namespace vkscope::spirv {
namespace {

using ThreadRecord = ThreadLog::Record;

// Each invocation counts the iterations of the site's loops, and how many of the site's calls it is in. No function
// calls itself, so one variable serves each loop.
class Watcher : Rewriter {
 public:
  Watcher(Module& module, const Specialisation& specialisation, const IdentitySource& source, const ThreadSite& site,
          uint64_t log)
      : Rewriter(module),
        reader_(original_, types_, specialisation, shapes_),
        source_(source),
        site_(site),
        log_(log) {}

  void apply() {
    const uint32_t begin = out_.define(nothing_, {}, [&](const Words&) { return claimRecord(); });
    callAt(startOf(flow_.functionWithId(source_.entry).value_or(0)), {begin});
    // A call's result may be the site, so it is left before anything else happens there.
    for (size_t depth = 0; depth < site_.calls.size(); ++depth)
      insertAt(site_.calls[depth] + 1, [this, depth] {
        const uint32_t now = get(depth_);
        set(depth_, choose(test(SpvOpUGreaterThan, now, number(depth)), number(depth), now));
      });
    countLoops();
    insertAt(site_.before, [&] { report(); });
    for (size_t depth = 0; depth < site_.calls.size(); ++depth)
      insertAt(site_.calls[depth],
               [this, depth] { set(depth_, choose(isThere(depth), number(depth + 1), get(depth_))); });
    const uint32_t discard = defineStore(offsetof(ThreadRecord, discards), 1);

    for (size_t i = 0; i < original_.functions.size(); ++i)
      if (source_.model == SpvExecutionModelFragment && mayEndInvocation(original_.functions[i].op))
        callAt(i, {discard, number(1)});
    finish();
  }

 private:
  uint32_t parameter(size_t offset) { return out_.load(out_.word, out_.constant(log_ + offset), kWordBytes); }
  size_t startOf(size_t function) const { return flow_.blocks.at(flow_.functions.at(function).firstBlock).body; }

  void store(uint32_t record, size_t offset, const Words& words) {
    for (size_t i = 0; i < words.size(); ++i)
      out_.store(out_.word,
                 out_.element(log_ + site_.firstRecord() + offset + (i * kWordBytes), record, site_.recordBytes()),
                 words[i], kWordBytes);
  }

  // A helper invocation claims nothing, since its atomics and stores have no effect.
  uint32_t claimRecord() {
    const Words parts = loadIdentity(out_, original_, types_, source_);
    // Here, since an address in one of the program's own functions would be translated.
    for (size_t i = 0; i < site_.loops.size(); ++i)
      set(wanted_.emplace_back(addWord()), parameter(sizeof(ThreadLog) + (i * kWordBytes)));
    uint32_t isInside = 0;
    for (size_t i = 0; i < std::tuple_size_v<decltype(ThreadLog::first)>; ++i) {
      const uint32_t first = parameter(offsetof(ThreadLog, first) + (i * kWordBytes));
      const uint32_t along = out_.value(SpvOpISub, out_.word, {parts[i], first});
      const uint32_t fits = test(SpvOpULessThan, along, parameter(offsetof(ThreadLog, extent) + (i * kWordBytes)));
      isInside = isInside ? test(SpvOpLogicalAnd, isInside, fits) : fits;
    }
    out_.when(isInside, [&] {
      const uint32_t record = out_.atomic(SpvOpAtomicIAdd, out_.constant(log_ + offsetof(ThreadLog, count)), number(1));
      out_.when(test(SpvOpULessThan, record, parameter(offsetof(ThreadLog, room))), [&] {
        store(record, offsetof(ThreadRecord, identity), parts);
        set(record_, out_.value(SpvOpIAdd, out_.word, {record, number(1)}));
      });
    });
    return 0;
  }

  // A function that stores its parameters in the invocation's record, unless the first of them is zero. The rest go
  // after the record's fixed part.
  uint32_t defineStore(size_t flag, size_t count) {
    return out_.define(nothing_, Words(count, out_.word), [&](const Words& words) {
      const uint32_t claimed = get(record_);
      const uint32_t hasRecord = test(SpvOpINotEqual, claimed, number(0));
      out_.when(test(SpvOpLogicalAnd, hasRecord, test(SpvOpINotEqual, words[0], number(0))), [&] {
        const uint32_t record = out_.value(SpvOpISub, out_.word, {claimed, number(1)});
        store(record, flag, {words[0]});
        store(record, sizeof(ThreadRecord), {words.begin() + 1, words.end()});
      });
      return 0U;
    });
  }

  // A counter is zero outside its loop, which is left by its merge block or by a return.
  void countLoops() {
    for (const ThreadSite::Loop& loop : site_.loops) {
      const uint32_t counter = counters_.emplace_back(addWord());
      const ControlFlow::Block& merge = flow_.blocks.at(loop.merge);
      for (const size_t outside : {startOf(merge.function), merge.body})
        insertAt(outside, [this, counter] { set(counter, number(0)); });
      for (const ControlFlow::Block& block : flow_.blocks)
        if (block.isLoopHeader && block.merge == loop.merge)
          insertAt(block.body,
                   [this, counter] { set(counter, out_.value(SpvOpIAdd, out_.word, {get(counter), number(1)})); });
    }
  }

  // Whether the invocation came to this function by the site's calls, and is in the wanted iterations of its loops.
  uint32_t isThere(size_t depth) {
    uint32_t all = test(SpvOpIEqual, get(depth_), number(depth));
    for (size_t i = 0; i < site_.loops.size(); ++i) {
      if (site_.loops[i].depth != depth) continue;
      const uint32_t wanted = get(wanted_[i]);
      all = test(SpvOpLogicalAnd, all, test(SpvOpIEqual, get(counters_[i]), wanted));
    }
    return all;
  }

  Words valueWords() {
    const Instruction* type = &types_.typeOf(site_.value);
    uint32_t value = site_.value;
    if (site_.isPointed) {
      type = &types_.definitionOf((*type)[2]);
      value = out_.value(SpvOpLoad, type->result(), {value});
    }
    for (const uint32_t index : site_.part) {
      type = &types_.definitionOf((*type)[type->op == SpvOpTypeStruct ? size_t{index} + 1 : 1]);
      value = out_.value(SpvOpCompositeExtract, type->result(), {value, index});
    }
    const TypeIndex shape = reader_.read(type->result());
    Words words;
    ValueWords(out_, types_, shapes_).flatten(value, *type, shapes_[shape], words);
    words.resize(site_.words, number(0));
    return words;
  }

  void report() {
    Words operands{defineStore(offsetof(ThreadRecord, ran), size_t{site_.words} + 1),
                   choose(isThere(site_.calls.size()), number(1), number(0))};
    if (site_.value)
      for (const uint32_t word : valueWords()) operands.push_back(word);
    call(operands);
  }

  const ControlFlow flow_{original_};
  ValueTypes shapes_;
  TypeReader reader_;
  const IdentitySource& source_;
  const ThreadSite& site_;
  uint64_t log_;
  const uint32_t record_ = addWord();  // One more than its number. Zero in an invocation that is not logged.
  const uint32_t depth_ = addWord();
  Words counters_;  // Of each loop.
  Words wanted_;
};

}  // namespace

void probeThreads(Module& module, const Specialisation& specialisation, const IdentitySource& source,
                  const ThreadSite& site, uint64_t log) {
  Watcher(module, specialisation, source, site, log).apply();
}

}  // namespace vkscope::spirv
