#include "tools/trace/json.h"

#include <cstdio>
#include <map>
#include <string_view>
#include <utility>

#include "tools/cli/text.h"
#include "tools/trace/page.h"

namespace rt::trace {
namespace {

constexpr const char* kKinds[] = {
    "thread_name",  "note",          "spawn",     "poll",         "pending",       "ready",
    "threw",        "cancelled",     "wake",      "waker_cloned", "waker_dropped", "park",
    "resume",       "unpark",        "timer_set", "timer_fired",  "timer_removed", "socket_wait",
    "socket_ready", "socket_closed", "queued",    "steal"};
static_assert(std::size(kKinds) == static_cast<std::size_t>(Kind::kStolen) + 1);
constexpr const char* kStates[] = {"queued", "running", "waiting", "done", "threw", "cancelled"};
constexpr const char* kCauses[] = {"timer", "socket", "self", "task", "thread"};
constexpr const char* kWhys[] = {"first", "woken", "unwoken"};
constexpr const char* kPlaces[] = {"", "slot", "queue", "shared", "moving", "steal"};

/// Writes one JSON object.
class Object {
 public:
  /// `json` is a value that is already written.
  Object& raw(std::string_view key, std::string_view json) {
    out_ += out_.empty() ? "\"" : ",\"";
    out_ += key;
    out_ += "\":";
    out_ += json;
    return *this;
  }

  /// Printable text has no control character, U+2028 or stray byte, which leaves three things to
  /// escape. Without `<` there is no `</script>` or `<!--` to end the page's script early.
  Object& text(std::string_view key, std::string_view value) {
    std::string json = "\"";
    for (const char c : cli::printable(value)) {
      if (c == '"' || c == '\\') json += '\\';
      json += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
    }
    return raw(key, json + '"');
  }

  Object& number(std::string_view key, std::int64_t value) {
    return raw(key, std::to_string(value));
  }

  Object& index(std::string_view key, Index value) {
    return value == kNobody ? *this : raw(key, std::to_string(value));
  }

  Object& indexes(std::string_view key, const std::vector<Index>& values) {
    std::string json;
    for (const Index value : values) {
      if (!json.empty()) json += ',';
      json += value == kNobody ? "null" : std::to_string(value);
    }
    return raw(key, '[' + json + ']');
  }

  Object& place(std::string_view key, Place value) {
    return value == Place::kNone ? *this : text(key, kPlaces[std::to_underlying(value)]);
  }

  Object& time(std::string_view key, long long nanoseconds) {
    char micros[32];
    std::snprintf(micros, sizeof micros, "%lld.%03lld", nanoseconds / 1000, nanoseconds % 1000);
    return raw(key, micros);
  }

  [[nodiscard]] std::string json() const { return '{' + out_ + '}'; }

 private:
  std::string out_;
};

/// Writes a JSON array with an object a line.
class Array {
 public:
  void add(const Object& object) {
    out_ += out_.empty() ? "\n" : ",\n";
    out_ += object.json();
  }

  [[nodiscard]] std::string json() const { return '[' + out_ + ']'; }

 private:
  std::string out_;
};

const char* kind_name(const Record& record) {
  if (is_overflow(record)) return "overflow";
  if (is_share(record)) return "share";
  return is_socket_call(record) ? "socket_call" : kKinds[std::to_underlying(record.kind)];
}

/// Leaves out what is zero.
Object census_object(const Census& census) {
  Object out;
  for (std::size_t i = 0; i < census.tasks.size(); ++i) {
    if (census.tasks[i] != 0) out.number(kStates[i], census.tasks[i]);
  }
  if (census.timers != 0) out.number("timers", census.timers);
  if (census.sockets != 0) out.number("sockets", census.sockets);
  return out;
}

/// Adds to `out` the queues that differ from `known`, which it brings up to date.
void add_queues(Object& out, const QueuePictures& pictures, std::map<Line, Queue>& known) {
  if (pictures == nullptr) return;
  std::string json;
  for (const auto& queue : *pictures) {
    Queue& last = known.try_emplace(queue->line, Queue{queue->line, 0, {}}).first->second;
    if (last == *queue) continue;
    last = *queue;
    Object one;
    one.place("place", last.line.place).index("thread", last.line.worker);
    if (!json.empty()) json += ',';
    json += one.number("length", last.length).indexes("front", last.front).json();
  }
  if (!json.empty()) out.raw("queues", '[' + json + ']');
}

Object event_object(const Record& record) {
  const Kind kind = record.kind;
  Object out;
  out.text("kind", kind_name(record)).time("t", record.time);
  out.index("thread", record.thread).index("task", record.task);
  if (of_task(kind) || (kind == Kind::kQueued && !is_batch(record))) {
    out.text("state", kStates[std::to_underlying(record.state)]).number("wakers", record.wakers);
  }
  if (kind == Kind::kPoll) out.text("why", kWhys[std::to_underlying(record.why)]);
  if (kind == Kind::kWake) out.text("cause", kCauses[std::to_underlying(record.cause)]);
  out.index(kind == Kind::kPoll ? "in" : "by", record.by);
  out.index("via", record.via).index("peer", record.peer);
  if (!is_batch(record)) out.place("from", record.from).place("to", record.to);
  if (record.count > 0) out.number("count", record.count).indexes("tasks", record.tasks);

  const auto woken_by = [&](Cause cause) { return kind == Kind::kWake && record.cause == cause; };
  if (woken_by(Cause::kTimer) || (kind >= Kind::kTimerSet && kind <= Kind::kTimerRemoved)) {
    out.number("timer", record.id);
  }
  if (woken_by(Cause::kSocket) || (kind >= Kind::kSocketWait && kind <= Kind::kSocketClosed)) {
    out.number("fd", record.id);
  }
  if (is_socket_call(record)) out.number("fd", record.id).number("result", record.result);
  if (kind == Kind::kTimerSet) out.time("due", record.due);
  if (!record.text.empty() || kind == Kind::kNote || kind == Kind::kPark || kind == Kind::kResume) {
    out.text("text", record.text);
  }
  return out;
}

Object gap_object(const Record& after) {
  Object out;
  out.text("kind", "gap").time("t", after.time).index("thread", after.thread);
  return out.number("events", after.gap.events).number("polls", after.gap.polls);
}

Object scene_object(const Scene& scene) {
  Array threads;
  for (const std::string& name : scene.threads) threads.add(Object().text("name", name));
  Array tasks;
  for (const Task& task : scene.tasks) {
    Object out;
    out.text("name", task.name).text("state", kStates[std::to_underlying(task.state)]);
    out.number("polls", task.polls).number("wakes", task.wakes).number("wakers", task.wakers);
    tasks.add(out);
  }
  Array groups;
  for (const Group& group : scene.groups) {
    Object out;
    out.text("name", group.name).number("tasks", group.tasks).number("done", group.done);
    groups.add(out.number("polls", group.polls).number("wakes", group.wakes));
  }
  Array events;
  const Totals& sum = scene.totals;
  Census census;
  std::map<Line, Queue> queues;
  for (const Record& record : scene.records) {
    if (record.gap.events > 0) events.add(gap_object(record));
    Object event = event_object(record);
    // While no event is missing, a reader can count for itself.
    if (sum.dropped > 0 && std::exchange(census, record.census) != record.census) {
      event.raw("all", census_object(census).json());
    }
    add_queues(event, record.queues, queues);
    events.add(event);
  }
  Object totals;
  totals.number("events", sum.events).number("dropped", sum.dropped).number("threads", sum.threads);
  totals.number("tasks", sum.tasks).number("polls", sum.polls).number("wakes", sum.wakes);
  totals.number("parks", sum.parks).raw("all", census_object(sum.census).json());
  if (scene.queues != nullptr) {
    totals.number("steals", sum.steals).number("stolen", sum.stolen);
    totals.number("overflows", sum.overflows);
    queues.clear();
    add_queues(totals, scene.queues, queues);
  }

  Object out;
  out.text("slug", scene.slug).text("title", scene.title).time("duration", scene.duration);
  out.raw("interrupted", scene.interrupted ? "true" : "false").raw("totals", totals.json());
  if (!scene.crash.empty()) out.text("crash", scene.crash);
  if (scene.queues != nullptr) out.indexes("workers", scene.workers);
  out.raw("threads", threads.json()).raw("tasks", tasks.json()).raw("groups", groups.json());
  return out.raw("events", events.json());
}

/// Adds a scene to `traceEvents` as a process: polls and parks are slices on their threads, each
/// task's life is a track of its own, and an arrow leads from a wake to the poll that it causes.
class ChromeScene {
 public:
  ChromeScene(const Scene& scene, Index number, std::int64_t start, Array& out)
      : scene_(scene), number_(number), start_(start), out_(out), arrows_(scene.tasks.size()) {}

  void write(std::int64_t& arrow_ids) {
    name("process_name", 0, scene_.title);
    for (Index i = 0; i < scene_.threads.size(); ++i) name("thread_name", i, scene_.threads[i]);
    const std::vector<const Record*> ends = span_ends();
    for (std::size_t i = 0; i < scene_.records.size(); ++i) {
      const Record& record = scene_.records[i];
      if (record.gap.events > 0) {
        mark(cli::grouped(record.gap.events) + " events left out", record);
        arrows_.assign(arrows_.size(), {});
      }
      if (record.kind == Kind::kPoll || record.kind == Kind::kPark) {
        span(record, ends[i]);
      } else if (!is_outcome(record.kind) && record.kind != Kind::kResume) {
        mark(label(record), record);
      }
      if (record.kind == Kind::kSpawn) life(record, "b");
      if (record.kind >= Kind::kReady && record.kind <= Kind::kCancelled) life(record, "e");
      if (record.kind == Kind::kWake) arrows_[record.task].push_back(&record);
      if (record.kind == Kind::kPoll) {
        for (const Record* wake : std::exchange(arrows_[record.task], {})) {
          arrow(*wake, record, ++arrow_ids);
        }
      }
    }
  }

 private:
  /// For each poll and park, the record that ends it.
  [[nodiscard]] std::vector<const Record*> span_ends() const {
    std::vector<const Record*> ends(scene_.records.size());
    std::vector<std::size_t> open(scene_.tasks.size() + scene_.threads.size(), kNobody);
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const Record& record = scene_.records[i];
      const bool polls = record.kind == Kind::kPoll || is_outcome(record.kind);
      std::size_t& begin = open[polls ? record.task : scene_.tasks.size() + record.thread];
      if (record.kind == Kind::kPoll || record.kind == Kind::kPark) {
        begin = i;
      } else if ((polls || record.kind == Kind::kResume) && begin != kNobody) {
        ends[std::exchange(begin, kNobody)] = &record;
      }
    }
    return ends;
  }

  [[nodiscard]] std::string label(const Record& record) const {
    if (is_socket_call(record)) return record.text + " on fd " + std::to_string(record.id);
    if (record.kind == Kind::kNote) return record.text;
    std::string out = kind_name(record);
    if (is_batch(record)) return out + " of " + cli::grouped(record.count);
    if (record.task != kNobody) out += ' ' + scene_.tasks[record.task].name;
    if (record.kind == Kind::kPark && !record.text.empty()) out += " (" + record.text + ')';
    if (record.kind == Kind::kQueued) {
      out += std::string(" (") + kPlaces[std::to_underlying(record.to)] + ')';
    }
    if (record.kind == Kind::kWake) {
      out += std::string(" (") + kCauses[std::to_underlying(record.cause)] + ')';
    }
    return out;
  }

  [[nodiscard]] Object event(std::string_view phase, std::string_view label,
                             const Record& record) const {
    Object out;
    out.text("ph", phase).text("name", label).text("cat", "rt").time("ts", start_ + record.time);
    return out.index("pid", number_ + 1).index("tid", tid(record.thread));
  }

  /// Perfetto wants each thread id in one process only, and apart from the processes' ids.
  [[nodiscard]] Index tid(Index thread) const { return ((number_ + 1) * 1000) + thread; }

  void name(std::string_view what, Index thread, std::string_view name) {
    Object out;
    out.text("ph", "M").text("name", what).index("pid", number_ + 1).index("tid", tid(thread));
    out_.add(out.raw("args", Object().text("name", name).json()));
  }

  void span(const Record& begin, const Record* end) {
    Object out = event("X", label(begin), begin);
    out.time("dur", (end != nullptr ? end->time : scene_.duration) - begin.time);
    if (begin.kind == Kind::kPoll) {
      Object args;
      args.text("why", kWhys[std::to_underlying(begin.why)]);
      args.text("result", end != nullptr ? kKinds[std::to_underlying(end->kind)] : "unfinished");
      out.raw("args", args.json());
    }
    out_.add(out);
  }

  /// A slice of a nanosecond, because an arrow can't start from an instant.
  void mark(std::string_view label, const Record& record) {
    out_.add(event("X", label, record).time("dur", 1));
  }

  void life(const Record& record, std::string_view phase) {
    out_.add(event(phase, scene_.tasks[record.task].name, record).index("id", tid(record.task)));
  }

  void arrow(const Record& wake, const Record& poll, std::int64_t id) {
    out_.add(event("s", "wake", wake).number("id", id));
    out_.add(event("f", "wake", poll).number("id", id).text("bp", "e"));
  }

  const Scene& scene_;
  Index number_;
  std::int64_t start_;
  Array& out_;
  std::vector<std::vector<const Record*>> arrows_;  // For each task, the wakes not yet answered.
};

std::string document(const Run& run, const Array& trace_events) {
  Array scenes;
  for (const Scene& scene : run.scenes) scenes.add(scene_object(scene));
  Object body;
  body.number("version", kFormatVersion).text("program", run.program).raw("scenes", scenes.json());
  // traceEvents comes first: Perfetto may stop reading at a key that it doesn't know.
  return Object().raw("traceEvents", trace_events.json()).raw("run", body.json()).json() + '\n';
}

}  // namespace

std::string to_json(const Run& run) {
  Array trace_events;
  std::int64_t start = 0;
  std::int64_t arrow_ids = 0;
  for (Index i = 0; i < run.scenes.size(); ++i) {
    ChromeScene(run.scenes[i], i, start, trace_events).write(arrow_ids);
    start += run.scenes[i].duration;
  }
  return document(run, trace_events);
}

std::string to_html(const Run& run) { return player_page(document(run, Array())); }

}  // namespace rt::trace
