#include "plugins/profiling/trace_events.h"

#include <algorithm>

#include "replay/base/text.h"

namespace vkscope::plugins {
namespace {

std::string jsonString(std::string_view words) { return protocol::quote(words).text; }

std::string microseconds(uint64_t ns) { return text("{}.{:03}", ns / 1000, ns % 1000); }

class EventWriter {
 public:
  void beginProcess(const std::string& name) {
    process_ = ++lastId_;
    add(text(R"("ph":"M","name":"process_name","tid":0,"ts":0,"args":{{"name":{}}})", jsonString(name)), "__metadata");
  }

  // The events of a thread must nest, so spans that overlap go on further threads of the same name.
  void addTrack(const std::string& name, std::string_view category, const std::vector<protocol::TimelineSpan>& spans) {
    struct Lane {
      uint32_t thread = 0;
      uint64_t endNs = 0;
    };
    std::vector<Lane> lanes;
    for (const protocol::TimelineSpan& span : spans) {
      auto lane = std::ranges::find_if(lanes, [&](const Lane& each) { return each.endNs <= span.startNs; });
      if (lane == lanes.end()) {
        lane = lanes.insert(lane, {++lastId_});
        add(text(R"("ph":"M","name":"thread_name","tid":{},"ts":0,"args":{{"name":{}}})", lane->thread,
                 jsonString(name)),
            "__metadata");
      }
      lane->endNs = span.startNs + span.timeNs;
      add(text(R"("ph":"X","name":{},"tid":{},"ts":{},"dur":{},"args":{{"path":{},"commands":{},"basis":"{}"}})",
               jsonString(span.label), lane->thread, microseconds(span.startNs), microseconds(span.timeNs),
               jsonString(span.path), span.commands, nameOf(span.basis)),
          category);
    }
  }

  // A value holds until the next, so a zero follows each sample that no other follows at once.
  void addCounter(const protocol::CounterTrack& track) {
    const auto set = [&](uint64_t ns, double value) {
      add(text(R"("ph":"C","name":{},"tid":0,"ts":{},"args":{{"{}":{}}})", jsonString(track.counter.label),
               microseconds(ns), nameOf(track.counter.unit), value),
          "counter");
    };
    std::optional<uint64_t> endNs;
    for (const protocol::CounterSample& sample : track.samples) {
      if (endNs && *endNs < sample.startNs) set(*endNs, 0);
      set(sample.startNs, sample.value);
      endNs = std::max(endNs.value_or(0), sample.startNs + sample.timeNs);
    }
    if (endNs) set(*endNs, 0);
  }

  const std::string& events() const { return events_; }

 private:
  void add(const std::string& fields, std::string_view category) {
    events_ += text(R"({}{{{},"cat":"{}","pid":{}}})", events_.empty() ? "" : ",\n", fields, category, process_);
  }

  std::string events_;
  uint32_t process_ = 0;
  uint32_t lastId_ = 0;  // Perfetto takes a thread with its process's id for the main one, so no two are equal.
};

}  // namespace

std::string toTraceEvents(const protocol::ProfileTimeline& timeline) {
  EventWriter writer;
  if (!timeline.frames.empty()) {
    writer.beginProcess("Frames");
    writer.addTrack("Frames", "frame", timeline.frames);
  }
  const std::string* group = nullptr;
  for (const protocol::TimelineTrack& track : timeline.tracks) {
    if (!group || *group != track.group) writer.beginProcess(track.group);
    group = &track.group;
    writer.addTrack(track.label, nameOf(track.kind), track.spans);
  }
  if (!timeline.counters.empty()) writer.beginProcess("Counters");
  for (const protocol::CounterTrack& track : timeline.counters) writer.addCounter(track);

  const protocol::ProfileInfo& profile = timeline.profile;
  return text(
      "{{\"traceEvents\":[\n{}\n],\n"
      R"("displayTimeUnit":"ns","metadata":{{"source":"vkscope","device":{},"driver":{},"mode":"{}"}}}})"
      "\n",
      writer.events(), jsonString(profile.device), jsonString(profile.driver), nameOf(profile.mode));
}

}  // namespace vkscope::plugins
