#include "tools/trace/rows.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "tools/cli/text.h"

namespace rt::trace {
namespace {

constexpr std::size_t kMaxLanes = 10;
constexpr std::size_t kSampleLanes = 4;  // Of a crowd.
constexpr int kSamplePolls = 4;          // Drawn of each task in a crowd, beside its last.
constexpr std::size_t kNameColumns = 28;
constexpr std::size_t kNamesInBatch = 4;
constexpr const char* kUnwoken = "nobody woke it";

/// All tasks if they fit. Else two from each group, the largest groups first.
std::vector<Index> choose_tasks(const Scene& scene) {
  std::vector<Index> chosen;
  if (scene.totals.tasks <= static_cast<std::int64_t>(kMaxLanes)) {
    for (Index i = 0; i < scene.tasks.size(); ++i) chosen.push_back(i);
    return chosen;
  }
  std::vector<std::array<std::int64_t, 3>> ranked;
  std::vector<std::int64_t> seen(scene.groups.size());
  for (Index i = 0; i < scene.tasks.size(); ++i) {
    const Index group = scene.tasks[i].group;
    ranked.push_back({seen[group]++ / 2, -scene.groups[group].tasks, static_cast<std::int64_t>(i)});
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.resize(std::min(ranked.size(), kSampleLanes));
  for (const auto& rank : ranked) chosen.push_back(static_cast<Index>(rank[2]));
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

/// The threads that do more than poll, if there is room for them beside the tasks.
std::vector<Index> choose_threads(const Scene& scene, std::size_t task_lanes) {
  std::vector<bool> acts(scene.threads.size());
  for (const Record& record : scene.records) {
    const bool wakes =
        record.kind == Kind::kWake && record.cause != Cause::kSelf && record.cause != Cause::kTask;
    const bool notes = is_remark(record) && record.task == kNobody;
    const bool parks = record.kind == Kind::kPark || record.kind == Kind::kUnpark;
    if (wakes || notes || parks || is_batch(record)) acts[record.thread] = true;
  }
  std::vector<Index> chosen;
  for (Index i = 0; i < acts.size(); ++i) {
    if (acts[i]) chosen.insert(scene.threads[i] == "main" ? chosen.begin() : chosen.end(), i);
  }
  for (const Index worker : scene.workers) {  // Last, and in the order of their names.
    if (std::erase(chosen, worker) > 0) chosen.push_back(worker);
  }
  const bool crowd = std::cmp_less(task_lanes, scene.totals.tasks);
  if (crowd || task_lanes + chosen.size() > kMaxLanes) {
    chosen.resize(task_lanes == 0 ? kSampleLanes : 0);
  }
  return chosen;
}

Glyph glyph_of(State state) {
  if (finished(state)) return Glyph::kNone;
  if (state == State::kRunning) return Glyph::kPolling;
  return state == State::kWaiting ? Glyph::kAsleep : Glyph::kAwake;
}

std::string park_phrase(const std::string& kind) {
  if (kind == "sleep") return " sleeps";
  if (kind == "nap") return " naps";
  if (kind == "parker" || kind == "pool" || kind.empty()) return " parks";
  return (kind == "epoll" || kind == "join" ? " parks in " : " parks on a ") + kind;
}

/// A future that another one owns has a kSpawn just before its first poll, but is no task.
bool is_nested(const Scene& scene, Index task) {
  for (const Record& record : scene.records) {
    if (record.kind == Kind::kPoll && record.task == task) return record.by != kNobody;
  }
  return false;
}

class Writer {
 public:
  explicit Writer(const Scene& scene)
      : scene_(scene),
        thread_lane_(scene.threads.size(), kNobody),
        task_lane_(scene.tasks.size(), kNobody),
        last_of_thread_(scene.threads.size()),
        polls_(scene.tasks.size()),
        park_row_(scene.threads.size()) {
    sheet_.tasks = choose_tasks(scene);
    crowd_ = std::cmp_less(sheet_.tasks.size(), scene.totals.tasks);
    for (const Index i : choose_threads(scene, sheet_.tasks.size())) {
      thread_lane_[i] = add_lane(scene.threads[i]);
      if (scene.threads[i] == "main") now_.back() = Glyph::kAwake;
    }
    for (const Index i : sheet_.tasks) task_lane_[i] = add_lane(task(i));
    for (const Record& record : scene.records) {
      last_of_thread_[record.thread] = &record;
      if (record.kind == Kind::kWake && record.cause == Cause::kTimer) {
        timers_that_woke_.push_back(record.id);
      }
    }
    std::sort(timers_that_woke_.begin(), timers_that_woke_.end());
  }

  Sheet write() && {
    for (const Record& record : scene_.records) {
      if (!crowd_) {
        gap_.events += record.gap.events;
        gap_.polls += record.gap.polls;
      }
      const Index own = thread_lane_[record.thread];
      if (own != kNobody && now_[own] == Glyph::kNone) now_[own] = Glyph::kAwake;
      if (is_batch(record)) {
        write_batch(record);
      } else if (record.task == kNobody) {
        write_for_thread(record);
      } else if (task_lane_[record.task] != kNobody) {
        write_for_task(record);
      }
      const bool leaves = &record == last_of_thread_[record.thread] && record.kind != Kind::kPark;
      if (own != kNobody && leaves && thread(record.thread) != "main") now_[own] = Glyph::kNone;
    }
    return std::move(sheet_);
  }

 private:
  /// A task's poll in progress. What it does there is told in the row of its result.
  struct Polls {
    std::size_t row = kNobody;
    std::size_t due_row = kNobody;  // The spawn or the wake that asks for the next one.
    std::string deeds;
    bool cloned = false;
    bool registered = false;
    int begun = 0;
    bool muted = false;
  };

  void write_for_thread(const Record& record) {
    const Index lane = thread_lane_[record.thread];
    const std::string who = thread(record.thread);
    if (is_remark(record) && (lane != kNobody || !sheet_.tasks.empty())) {
      add(record, lane, Glyph::kNote, record.text);
    }
    if (lane == kNobody) return;
    if (record.kind == Kind::kPark) {
      now_[lane] = Glyph::kAsleep;
      add(record, lane, Glyph::kPark, who + park_phrase(record.text));
      park_row_[record.thread] = sheet_.rows.size() - 1;
    } else if (record.kind == Kind::kResume) {
      now_[lane] = Glyph::kAwake;
      write_resume(record, lane);
    } else if (record.kind == Kind::kUnpark && record.peer != kNobody &&
               record.peer != record.thread) {
      Row& row = add(record, kNobody, {}, who + " unparks " + thread(record.peer));
      row.from = lane;
      row.to = thread_lane_[record.peer];
    }
  }

  void write_batch(const Record& record) {
    const std::string who = thread(record.thread);
    const std::string tasks = counted(record.count, "task");
    if (is_overflow(record)) {
      add(record, kNobody, {}, who + "'s queue overflows: " + tasks + " go to the shared queue");
    } else if (is_share(record)) {
      add(record, kNobody, {},
          who + " moves " + tasks + " from the shared queue to its own" + names(record));
    } else {
      const std::string victim = record.peer == kNobody ? "another worker" : thread(record.peer);
      Row& row = add(record, thread_lane_[record.thread], Glyph::kSteal,
                     who + " steals " + cli::grouped(record.count) + " of " + victim + "'s tasks" +
                         names(record));
      for (const Index i : record.tasks) {
        if (task_lane_[i] != kNobody) row.lanes[task_lane_[i]] = Glyph::kSteal;
      }
      if (std::ranges::count(row.lanes, Glyph::kSteal) == 0) row.margin = Glyph::kSteal;
    }
  }

  /// ": a, b, c", or nothing if the scene lists none of them.
  [[nodiscard]] std::string names(const Record& record) const {
    const std::size_t named = std::min(record.tasks.size(), kNamesInBatch);
    std::string out;
    for (std::size_t i = 0; i < named; ++i) out += (i == 0 ? ": " : ", ") + task(record.tasks[i]);
    const std::int64_t more = record.count - static_cast<std::int64_t>(named);
    return named > 0 && more > 0 ? out + " and " + cli::grouped(more) + " more" : out;
  }

  /// Where a task goes is told in the row of its spawn or its wake.
  void write_queued(const Record& record, Polls& poll) {
    std::string place = "the shared queue";
    if (record.to != Place::kShared) {
      place = thread(record.thread) + (record.to == Place::kSlot ? "'s slot" : "'s queue");
    }
    if (record.from == Place::kSlot) {
      add(record, kNobody, {}, task(record.task) + " is pushed out of the slot").aside =
          "to " + place;
    } else if (poll.due_row != kNobody) {
      sheet_.rows[std::exchange(poll.due_row, kNobody)].aside = "to " + place;
    }
  }

  void write_resume(const Record& record, Index lane) {
    const std::size_t park = park_row_[record.thread];
    if (record.peer == record.thread && park + 1 == sheet_.rows.size()) {
      // A wake on this same thread had left the token, so it never slept.
      sheet_.rows[park].text += " and resumes at once";
      sheet_.rows[park].after = now_;
      return;
    }
    const std::int64_t slept = record.time - sheet_.rows[park].time;
    add(record, lane, Glyph::kResume, thread(record.thread) + " resumes").aside =
        slept < 10'000 ? "at once" : "after " + duration_text(slept);
  }

  void write_for_task(const Record& record) {
    const Index lane = task_lane_[record.task];
    const std::string name = task(record.task);
    Polls& poll = polls_[record.task];
    if (of_task(record.kind) || record.kind == Kind::kQueued) now_[lane] = glyph_of(record.state);
    if (muted(record, poll)) return;

    if (record.kind == Kind::kSpawn) {
      if (is_nested(scene_, record.task)) return;
      const std::string who = record.by != kNobody ? task(record.by) : thread(record.thread);
      add(record, lane, Glyph::kSpawn, who + " spawns " + name);
      poll.due_row = sheet_.rows.size() - 1;
    } else if (record.kind == Kind::kQueued) {
      write_queued(record, poll);
    } else if (record.kind == Kind::kPoll) {
      const std::string who = record.by != kNobody ? task(record.by) : thread(record.thread);
      add(record, lane, Glyph::kPoll, who + " polls " + name).shown.polls = 1;
      poll.row = sheet_.rows.size() - 1;
      poll.deeds = record.why == Why::kUnwoken ? kUnwoken : "";
      poll.cloned = poll.registered = false;
      poll.due_row = kNobody;
    } else if (is_outcome(record.kind)) {
      write_outcome(record, poll);
    } else if (record.kind == Kind::kCancelled) {
      add(record, lane, Glyph::kFailed, name + " is destroyed, which cancels it");
    } else if (record.kind == Kind::kWake) {
      write_wake(record, poll);
    } else if (record.kind == Kind::kWakerCloned) {
      poll.cloned = true;
    } else if (record.kind == Kind::kTimerSet) {
      did(poll, "sets a timer: " + duration_text(record.due - record.time));
    } else if (record.kind == Kind::kSocketWait) {
      did(poll, "waits to " + record.text + " fd " + std::to_string(record.id));
    } else if (record.kind == Kind::kTimerFired && !woke_somebody(record.id)) {
      add(record, kNobody, {}, "a timer of " + name + " fires, but no wake follows");
    } else if (is_socket_call(record) && record.text == "accept") {
      did(poll, "accepts fd " + std::to_string(record.result));
    } else if (is_remark(record)) {
      add(record, lane, Glyph::kNote, record.text);
    }
  }

  /// In a crowd, one busy task such as an acceptor would bury the others.
  bool muted(const Record& record, Polls& poll) {
    const bool busy = crowd_ && scene_.tasks[record.task].polls > kSamplePolls + 2;
    if (busy && record.kind == Kind::kPoll && !poll.muted && ++poll.begun > kSamplePolls) {
      poll.muted = true;
      poll.row = kNobody;
      poll.deeds.clear();
      const std::int64_t more = scene_.tasks[record.task].polls - kSamplePolls;
      add(record, task_lane_[record.task], Glyph::kSkipped,
          task(record.task) + " goes on for " + counted(more, "more poll"));
    }
    return poll.muted && (record.kind < Kind::kReady || record.kind > Kind::kCancelled);
  }

  void write_outcome(const Record& record, Polls& poll) {
    const Index lane = task_lane_[record.task];
    const bool pending = record.kind == Kind::kPending;
    std::string result = pending ? " → Pending" : " → Ready";
    Glyph glyph = Glyph::kReady;
    if (record.kind == Kind::kThrew) {
      result = " → throws";
      glyph = Glyph::kFailed;
    }
    if (pending && poll.cloned && !poll.registered && record.wakers > 0) {
      did(poll, "stores its waker");
    }
    // With nothing in between, a poll and its result share a row.
    const bool shared = poll.row != kNobody && poll.row + 1 == sheet_.rows.size();
    if (pending) glyph = shared ? Glyph::kPoll : Glyph::kPollEnd;
    Row& row = shared ? sheet_.rows.back() : add(record, lane, glyph, task(record.task));
    row.lanes[lane] = glyph;
    row.after = now_;
    row.text += result;
    row.aside = std::exchange(poll.deeds, {});
    // What a task waited for no longer matters once it has ended.
    if (!pending) row.aside = row.aside.starts_with(kUnwoken) ? kUnwoken : "";
    poll.row = kNobody;
  }

  void write_wake(const Record& record, Polls& poll) {
    const std::string name = task(record.task);
    Index from = thread_lane_[record.thread];
    std::string text = thread(record.thread) + " wakes " + name;
    if (record.via != kNobody) {
      from = task_lane_[record.via];
      const bool itself = record.cause == Cause::kSelf;
      text = task(record.via) + (itself ? " wakes itself, and so " : " passes the wake to ") + name;
    } else if (record.cause == Cause::kSelf) {
      did(poll, "wakes itself");
      return;
    } else if (record.cause == Cause::kTask) {
      from = record.by == kNobody ? kNobody : task_lane_[record.by];
      text = (record.by == kNobody ? "another task" : task(record.by)) + " wakes " + name;
    } else if (record.cause == Cause::kTimer) {
      text = "a timer wakes " + name;
    } else if (record.cause == Cause::kSocket) {
      text = "socket fd " + std::to_string(record.id) + " wakes " + name;
    }
    Row& row = add(record, kNobody, {}, text);
    row.to = task_lane_[record.task];
    row.from = from == row.to ? kNobody : from;
    if (finished(record.state)) row.aside = "which has ended";
    if (poll.due_row == kNobody) poll.due_row = sheet_.rows.size() - 1;
  }

  static void did(Polls& poll, const std::string& deed) {
    poll.registered = true;
    if (poll.deeds.find(deed) != std::string::npos || poll.deeds.size() > 80) return;
    poll.deeds += (poll.deeds.empty() ? "" : ", ") + deed;
  }

  [[nodiscard]] bool woke_somebody(std::int64_t timer) const {
    // Where events were dropped, a wake that isn't there may have happened all the same.
    return scene_.totals.dropped > 0 ||
           std::binary_search(timers_that_woke_.begin(), timers_that_woke_.end(), timer);
  }

  Row& add(const Record& record, Index lane, Glyph glyph, std::string text) {
    Row& row = sheet_.rows.emplace_back();
    row.time = record.time;
    row.lanes = row.after = now_;
    if (lane != kNobody) row.lanes[lane] = glyph;
    row.text = std::move(text);
    row.shown.events = 1;
    row.gap = std::exchange(gap_, {});
    return row;
  }

  Index add_lane(const std::string& name) {
    sheet_.lanes.push_back(cli::shorten(name, kNameColumns));
    now_.push_back(Glyph::kNone);
    return now_.size() - 1;
  }

  [[nodiscard]] std::string task(Index i) const { return task_label(scene_, i); }
  [[nodiscard]] std::string thread(Index i) const {
    return cli::shorten(scene_.threads[i], kNameColumns);
  }

  const Scene& scene_;
  Sheet sheet_;
  bool crowd_ = false;
  std::vector<Index> thread_lane_;
  std::vector<Index> task_lane_;
  std::vector<const Record*> last_of_thread_;
  std::vector<Polls> polls_;
  std::vector<std::size_t> park_row_;
  std::vector<std::int64_t> timers_that_woke_;
  std::vector<Glyph> now_;
  Count gap_;
};

}  // namespace

Sheet to_rows(const Scene& scene) { return Writer(scene).write(); }

std::string task_label(const Scene& scene, Index task) {
  int namesakes = 0;
  int number = 0;
  for (Index i = 0; i < scene.tasks.size(); ++i) {
    if (scene.tasks[i].name == scene.tasks[task].name) ++namesakes;
    if (i == task) number = namesakes;
  }
  const std::string suffix = namesakes > 1 ? " #" + std::to_string(number) : "";
  return cli::shorten(scene.tasks[task].name, kNameColumns - suffix.size()) + suffix;
}

std::string counted(std::int64_t number, std::string_view noun) {
  return cli::grouped(number) + ' ' + std::string(noun) + (number == 1 ? "" : "s");
}

std::string duration_text(std::int64_t nanoseconds) {
  const double ms = static_cast<double>(nanoseconds) / 1e6;
  int decimals = 0;
  if (ms < 9.95) decimals = ms < 0.995 ? 2 : 1;
  char text[32];
  std::snprintf(text, sizeof text, "%.*f ms", decimals, ms);
  return text;
}

}  // namespace rt::trace
