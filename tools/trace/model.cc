#include "tools/trace/model.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "tools/cli/text.h"
#include "tools/trace/log.h"
#include "tools/trace/queues.h"

namespace rt::trace {
namespace {

/// Why a task is woken.
struct Reason {
  Cause cause = Cause::kThread;
  Index by = kNobody;
  std::int64_t id = 0;
};

struct LiveThread;

struct LiveTask {
  Index index = kNobody;  // Nobody, unless the task is followed.
  Index group = 0;
  State state = State::kQueued;
  int wakers = 0;
  bool polled = false;
  bool woken = false;  // Since its last poll began.
  bool ended = false;
  Subject outer = nullptr;      // The task inside whose poll it was last polled.
  Reason expected;              // Its timer fired or its socket is ready,
  std::int64_t turn = 0;        // in this turn of some thread.
  LiveThread* mover = nullptr;  // The thread in whose open batch it is.
};

struct OpenPoll {
  Subject task;
  Record record;
};

/// A steal, an overflow or a share. The hook reports it task by task, and it becomes one record.
struct Batch {
  Record record;
  std::vector<Subject> tasks;
};

struct LiveThread {
  std::string name;
  Index index = kNobody;  // Nobody, until it does something in this scene.
  std::vector<OpenPoll> polls;
  std::optional<Record> park;
  std::optional<Batch> batch;
  // A turn lasts until the next poll or park. What a thread does early in a turn explains the
  // wakes that it makes later in it.
  std::int64_t turn = 0;
  std::optional<Reason> fired;  // A timer whose wake is still to come.
  Subject last_woken = nullptr;
  Reason last_reason;
};

struct LiveTimer {
  Subject task = nullptr;
  Record record;
  bool followed = false;
};

struct LiveSocket {
  Subject reader = nullptr;
  Subject writer = nullptr;
  Index task = kNobody;
};

std::string tidy(std::string_view text) {
  if (text.size() <= Model::kTextBytes) return cli::printable(text);
  std::size_t end = Model::kTextBytes;
  for (int back = 0; back < 3 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80; ++back) {
    --end;  // Don't cut a character in two.
  }
  return cli::printable(text.substr(0, end)) + "…";
}

/// "client 17" belongs to "client N".
std::string group_name(std::string_view name) {
  std::string out;
  bool in_number = false;
  for (const char c : name) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || !in_number) out += digit ? 'N' : c;
    in_number = digit;
  }
  return out;
}

Place place_named(std::string_view text) {
  if (text == "slot") return Place::kSlot;
  return text == "shared" ? Place::kShared : Place::kQueue;
}

/// Whether only the thread that has the task in hand can report this.
bool needs_the_task(Kind kind) {
  return (kind >= Kind::kSpawn && kind <= Kind::kCancelled) || kind >= Kind::kQueued;
}

/// Finds the other thread of each unpark, and of the resume that it causes.
void pair_unparks(std::vector<Record>& records) {
  struct Parker {
    Index last = kNobody;  // To park here.
    std::string kind;
    std::size_t asleep = 0;
    // A pool's threads share one place. An unpark there is for one sleeper and leaves no token.
    bool shared = false;
    std::vector<Record*> unanswered;
  };
  std::map<Subject, Parker> parkers;
  for (Record& record : records) {
    if (record.parker == nullptr) continue;
    Parker& parker = parkers[record.parker];
    std::vector<Record*>& unparks = parker.unanswered;
    if (record.kind == Kind::kUnpark) record.text = parker.kind;
    if (record.kind == Kind::kPark) {
      parker.kind = record.text;
      for (Record* early : unparks) early->text = parker.kind;
      parker.shared = record.text == "pool";
      if (parker.shared && parker.asleep == 0) unparks.clear();
      parker.last = record.thread;
      ++parker.asleep;
    } else if (record.kind == Kind::kResume) {
      --parker.asleep;
      if (unparks.empty()) continue;
      record.peer = unparks.front()->thread;
      const auto answered = parker.shared ? unparks.begin() + 1 : unparks.end();
      std::for_each(unparks.begin(), answered, [&](Record* it) { it->peer = record.thread; });
      unparks.erase(unparks.begin(), answered);
    } else if (!parker.shared || unparks.size() < parker.asleep) {
      if (!parker.shared) record.peer = parker.last;
      unparks.push_back(&record);
    }
  }
}

}  // namespace

class Model::Builder {
 public:
  void add(const Event& event, ThreadId id, std::int64_t time) {
    LiveThread& thread = threads_[id];
    if (event.kind == Kind::kThreadName) {
      thread.name = tidy(event.text);
      if (thread.index < kThreads) scene_.threads[thread.index] = thread.name;
      return;
    }
    if (thread.index == kNobody) enlist(thread);
    ++scene_.totals.events;
    Record record;
    record.kind = event.kind;
    record.time = time;
    record.thread = thread.index;
    if (event.kind != Kind::kWake && event.kind != Kind::kWakerCloned &&
        event.kind != Kind::kWakerDropped) {
      thread.last_woken = nullptr;
    }
    if (event.kind < Kind::kQueued) close_batch(thread);
    if (const LiveTask* task = needs_the_task(event.kind) ? find(event.subject) : nullptr) {
      if (task->mover != nullptr) close_batch(*task->mover);
    }
    dispatch(event, thread, record);
  }

  void forget(ThreadId id) {
    close_batch(threads_[id]);
    threads_.erase(id);
  }

  Scene finish(std::int64_t duration, Builder& next) {
    for (auto& [id, thread] : threads_) close_batch(thread);
    for (auto& [id, thread] : threads_) {
      next.threads_[id].name = thread.name;
      for (OpenPoll& poll : thread.polls) {
        if (poll.record.task != kNobody) log_.add({std::move(poll.record)}, true);
      }
      if (thread.park) log_.add({std::move(*thread.park)}, true);
    }
    for (auto& [key, timer] : timers_) {
      if (timer.followed) log_.add({std::move(timer.record)});
    }
    scene_.duration = duration;
    scene_.totals.census = census();
    scene_.queues = queues_.pictures();
    if (scene_.queues != nullptr) list_workers();
    scene_.records = std::move(log_).take();
    scene_.totals.dropped = scene_.totals.events - std::ssize(scene_.records);
    pair_unparks(scene_.records);
    return std::move(scene_);
  }

 private:
  void dispatch(const Event& event, LiveThread& thread, Record& record) {
    switch (event.kind) {
      case Kind::kThreadName:
        return;
      case Kind::kNote:
        return on_note(event, thread, record);
      case Kind::kSpawn:
        return on_spawn(event, thread, record);
      case Kind::kPoll:
        return on_poll(event, thread, record);
      case Kind::kPending:
      case Kind::kReady:
      case Kind::kThrew:
      case Kind::kCancelled:
        return on_outcome(event, thread, record);
      case Kind::kWake:
        return on_wake(event, thread, record);
      case Kind::kWakerCloned:
      case Kind::kWakerDropped:
        return on_waker(event, record);
      case Kind::kPark:
      case Kind::kResume:
      case Kind::kUnpark:
        return on_parker(event, thread, record);
      case Kind::kTimerSet:
        return on_timer_set(event, thread, record);
      case Kind::kTimerFired:
      case Kind::kTimerRemoved:
        return on_timer_end(event, thread, record);
      case Kind::kSocketWait:
      case Kind::kSocketReady:
      case Kind::kSocketClosed:
        return on_socket(event, thread, record);
      case Kind::kQueued:
      case Kind::kStolen:
        return on_move(event, thread, record);
    }
  }

  void on_note(const Event& event, LiveThread& thread, Record& record) {
    record.task = running(thread);
    record.text = tidy(event.text);
    record.id = event.id;
    record.result = event.value;
    if (!is_socket_call(record) || record.task != kNobody || all_followed()) log(record);
  }

  void on_spawn(const Event& event, LiveThread& thread, Record& record) {
    record.by = running(thread);
    if (describe(admit(event.subject, event.text), record)) log(record, true);
  }

  void on_poll(const Event& event, LiveThread& thread, Record& record) {
    LiveTask* known = find(event.subject);
    LiveTask& task = known != nullptr ? *known : admit(event.subject, {});
    next_turn(thread);
    record.from = queues_.origin(event.subject).place;
    if (record.from != Place::kNone) {
      workers_.insert(thread.index);
      take(event.subject);
      queues_.remove(event.subject);
    } else if (thread.polls.empty()) {
      other_pollers_.insert(thread.index);
    }
    if (task.polled) record.why = task.woken ? Why::kWoken : Why::kUnwoken;
    record.by = running(thread);
    task.outer = thread.polls.empty() ? nullptr : thread.polls.back().task;
    change(task, State::kRunning);
    task.polled = true;
    task.woken = false;
    task.turn = 0;
    ++scene_.totals.polls;
    ++scene_.groups[task.group].polls;
    if (describe(task, record)) {
      ++scene_.tasks[task.index].polls;
      place(record);
    }
    thread.polls.push_back({event.subject, std::move(record)});
  }

  void on_outcome(const Event& event, LiveThread& thread, Record& record) {
    std::optional<Record> poll;
    if (event.kind != Kind::kCancelled) {
      if (thread.polls.empty() || thread.polls.back().task != event.subject) return;
      poll = std::move(thread.polls.back().record);
      thread.polls.pop_back();
    }
    LiveTask* task = find(event.subject);
    if (task == nullptr) return;

    const bool ends = event.kind != Kind::kPending && !task->ended;
    if (event.kind == Kind::kPending) {
      change(*task, task->woken ? State::kQueued : State::kWaiting);
    } else if (event.kind == Kind::kCancelled) {
      if (ends) change(*task, State::kCancelled);
    } else {
      change(*task, event.kind == Kind::kReady ? State::kDone : State::kThrew);
    }
    if (ends) {
      task->ended = true;
      queues_.remove(event.subject);
      if (event.kind == Kind::kReady) ++scene_.groups[task->group].done;
    }
    if (describe(*task, record)) {
      if (poll && poll->task != kNobody) {
        place(record);
        log_.add({std::move(*poll), std::move(record)}, ends);
      } else {
        log(record, ends);
      }
    }
    release(event.subject, *task);
  }

  void on_wake(const Event& event, LiveThread& thread, Record& record) {
    LiveTask* task = find(event.subject);
    if (task == nullptr) return;
    const LiveTask* inner = find(thread.last_woken);
    const bool passed_on = inner != nullptr && inner->outer == event.subject;
    const Reason reason = passed_on ? thread.last_reason : explain(event.subject, *task, thread);
    thread.last_woken = event.subject;
    thread.last_reason = reason;

    task->woken = true;
    if (task->state == State::kWaiting) change(*task, State::kQueued);
    if (reason.cause == Cause::kSocket) end_waits(reason.id, event.subject);
    ++scene_.totals.wakes;
    ++scene_.totals.wakes_by_cause[static_cast<std::size_t>(reason.cause)];
    ++scene_.groups[task->group].wakes;
    if (!describe(*task, record)) return;
    ++scene_.tasks[task->index].wakes;
    record.cause = reason.cause;
    record.by = reason.by;
    record.id = reason.id;
    if (passed_on) record.via = inner->index;
    log(record);
  }

  static Reason explain(Subject subject, LiveTask& task, LiveThread& thread) {
    const std::optional<Reason> timer = std::exchange(thread.fired, std::nullopt);
    if (std::exchange(task.turn, 0) == thread.turn) return task.expected;
    if (timer) return *timer;  // It changed hands after it was set.
    if (thread.polls.empty()) return {Cause::kThread};
    if (thread.polls.back().task == subject) return {Cause::kSelf};
    return {Cause::kTask, running(thread)};
  }

  void on_waker(const Event& event, Record& record) {
    LiveTask* task = find(event.subject);
    if (task == nullptr) return;
    task->wakers = std::max(0, task->wakers + (event.kind == Kind::kWakerCloned ? 1 : -1));
    if (describe(*task, record)) log(record);
    release(event.subject, *task);
  }

  void on_parker(const Event& event, LiveThread& thread, Record& record) {
    record.parker = event.subject;
    if (event.kind == Kind::kUnpark) {
      if (thread.index < kThreads) log(record);
    } else if (event.kind == Kind::kPark) {
      next_turn(thread);
      ++scene_.totals.parks;
      if (thread.index >= kThreads || thread.park) return;
      record.text = tidy(event.text);
      place(record);
      thread.park = std::move(record);
    } else if (thread.park) {
      record.text = thread.park->text;
      place(record);
      log_.add({std::move(*thread.park), std::move(record)});
      thread.park.reset();
    }
  }

  void on_timer_set(const Event& event, LiveThread& thread, Record& record) {
    const Subject task = thread.polls.empty() ? nullptr : thread.polls.back().task;
    if (const auto known = timers_.find({event.subject, event.id}); known != timers_.end()) {
      known->second.task = task;  // The same timer with a newer waker, which is no event.
      --scene_.totals.events;
      return;
    }
    record.task = running(thread);
    record.id = ++timers_set_;
    // A timer for "never" would overflow the sum.
    record.due = record.time + std::clamp<std::int64_t>(event.value, 0, INT64_MAX - record.time);
    const bool followed = task == nullptr || record.task != kNobody;
    LiveTimer& timer = timers_[{event.subject, event.id}] = {task, std::move(record), followed};
    if (followed) place(timer.record);
  }

  void on_timer_end(const Event& event, LiveThread& thread, Record& record) {
    auto node = timers_.extract({event.subject, event.id});
    if (node.empty()) return;
    LiveTimer& timer = node.mapped();
    record.task = timer.record.task;
    record.id = timer.record.id;
    if (event.kind == Kind::kTimerFired) {
      thread.fired = Reason{Cause::kTimer, kNobody, record.id};
      expect(timer.task, *thread.fired, thread);
    }
    if (!timer.followed) return;
    place(record);
    log_.add({std::move(timer.record), std::move(record)});
  }

  void on_socket(const Event& event, LiveThread& thread, Record& record) {
    LiveSocket& socket = sockets_[event.id];
    if (event.kind == Kind::kSocketWait) {
      const Subject task = thread.polls.empty() ? nullptr : thread.polls.back().task;
      (event.text == "write" ? socket.writer : socket.reader) = task;
      awaited_.emplace(event.id, event.text == "write");
      socket.task = running(thread);
      record.text = tidy(event.text);
    } else if (event.kind == Kind::kSocketReady) {
      thread.fired.reset();
      expect(socket.reader, {Cause::kSocket, kNobody, event.id}, thread);
      expect(socket.writer, {Cause::kSocket, kNobody, event.id}, thread);
    } else {
      end_waits(event.id, socket.reader);
      end_waits(event.id, socket.writer);
      if (socket.task == kNobody) socket.task = running(thread);
    }
    record.task = socket.task;
    record.id = event.id;
    if (record.task != kNobody || all_followed()) log(record);
    if (event.kind == Kind::kSocketClosed) sockets_.erase(event.id);
  }

  void on_move(const Event& event, LiveThread& thread, Record& record) {
    LiveTask* known = find(event.subject);
    LiveTask& task = known != nullptr ? *known : admit(event.subject, {});
    if (task.ended) return;
    const Line origin = queues_.origin(event.subject);
    record.from = origin.place;
    record.to = event.kind == Kind::kStolen ? Place::kQueue : place_named(event.text);
    if (event.kind == Kind::kStolen) record.peer = origin.worker;
    if (record.to != Place::kShared) workers_.insert(thread.index);
    if (is_batch(record)) return add_to_batch(event.subject, task, thread, record);

    close_batch(thread);
    const Line line = line_of(record);
    if (line == origin) {
      --scene_.totals.events;  // A thief queues its loot, which its steal has shown already.
      return;
    }
    if (record.to == Place::kSlot && thread.index < kThreads) push_out(line, record);
    queues_.put(event.subject, task.index, line);
    // A wake that is reported just before a poll may take effect during it.
    task.woken = true;
    if (task.state == State::kWaiting) change(task, State::kQueued);
    if (describe(task, record)) log(record);
  }

  static Line line_of(const Record& record) {
    return {record.to, record.to == Place::kShared ? kNobody : record.thread};
  }

  void push_out(const Line& slot, Record& record) {
    const Subject earlier = queues_.front(slot);
    if (const LiveTask* task = find(earlier)) {
      queues_.lift(earlier);
      count_in(*task, record);
    }
  }

  static void count_in(const LiveTask& task, Record& record) {
    ++record.count;
    if (task.index != kNobody) record.tasks.push_back(task.index);
  }

  void take(Subject task) {
    // The queues of "other threads" are shown as one, which has no front.
    if (queues_.origin(task).worker < kThreads) queues_.lift_those_before(task);
    queues_.lift(task);
  }

  void add_to_batch(Subject subject, LiveTask& task, LiveThread& thread, const Record& record) {
    const auto key = [](const Record& it) { return std::tuple(it.kind, it.to, it.peer); };
    if (thread.batch && key(thread.batch->record) != key(record)) close_batch(thread);
    if (thread.batch) --scene_.totals.events;
    Batch& batch = thread.batch ? *thread.batch : thread.batch.emplace(Batch{record, {}});
    batch.tasks.push_back(subject);
    count_in(task, batch.record);
    task.mover = &thread;
    take(subject);
  }

  /// A batch is whole once its thread does something else, or another has one of its tasks.
  void close_batch(LiveThread& thread) {
    if (!thread.batch) return;
    auto [record, subjects] = std::move(*thread.batch);
    thread.batch.reset();
    const bool steal = record.kind == Kind::kStolen;
    for (const Subject subject : subjects) {
      LiveTask& task = tasks_.at(subject);
      task.mover = nullptr;
      const bool loot = steal && subject == subjects.front();
      queues_.put(subject, task.index, loot ? Line{Place::kLoot} : line_of(record));
      if (loot) queues_.lift(subject);
    }
    if (steal) {
      ++scene_.totals.steals;
      scene_.totals.stolen += record.count;
    }
    if (is_overflow(record)) ++scene_.totals.overflows;
    record.time = std::max(record.time, latest_);
    log(record);
  }

  /// A worker that never gets a task is known only by its name.
  void list_workers() {
    const std::vector<std::string>& names = scene_.threads;
    for (Index i = 0; i < names.size(); ++i) {
      const bool idle = group_name(names[i]) == "worker N" && !other_pollers_.contains(i);
      if (idle || workers_.contains(i)) scene_.workers.push_back(i);
    }
    std::ranges::sort(scene_.workers, {},
                      [&](Index i) { return std::tuple(names[i].size(), names[i], i); });
  }

  void end_waits(std::int64_t fd, Subject task) {
    const auto socket = sockets_.find(fd);
    if (socket == sockets_.end()) return;
    if (socket->second.reader == task) awaited_.erase({fd, false});
    if (socket->second.writer == task) awaited_.erase({fd, true});
  }

  void expect(Subject subject, const Reason& reason, const LiveThread& thread) {
    if (LiveTask* task = find(subject)) {
      task->expected = reason;
      task->turn = thread.turn;
    }
  }

  void enlist(LiveThread& thread) {
    next_turn(thread);
    ++scene_.totals.threads;
    thread.index = std::min(scene_.threads.size(), kThreads);
    if (thread.index < kThreads) {
      scene_.threads.push_back(thread.name.empty() ? "thread " + std::to_string(++unnamed_threads_)
                                                   : thread.name);
    } else if (scene_.threads.size() == kThreads) {
      scene_.threads.emplace_back("other threads");
    }
  }

  LiveTask& admit(Subject subject, std::string_view text) {
    std::string name = text.empty() ? "task " + std::to_string(++unnamed_tasks_) : tidy(text);
    queues_.remove(subject);
    LiveTask task;
    task.group = group_of(name);
    ++scene_.totals.tasks;
    ++in_state_[std::to_underlying(task.state)];
    const bool new_kind = ++scene_.groups[task.group].tasks <= kPerGroup;
    if (scene_.tasks.size() < (new_kind ? kTasks : kFirstTasks)) {
      task.index = scene_.tasks.size();
      scene_.tasks.push_back({std::move(name), task.group});
    }
    return tasks_[subject] = task;
  }

  Index group_of(std::string_view task_name) {
    std::string name = group_name(task_name);
    std::vector<Group>& groups = scene_.groups;
    for (Index i = 0; i < groups.size(); ++i) {
      if (groups[i].name == name) return i;
    }
    if (groups.size() <= kGroups) {
      groups.push_back({groups.size() < kGroups ? std::move(name) : "others"});
    }
    return groups.size() - 1;
  }

  LiveTask* find(Subject subject) {
    const auto found = tasks_.find(subject);
    return found == tasks_.end() ? nullptr : &found->second;
  }

  /// Nothing more can happen to a task that has ended and has no wakers.
  void release(Subject subject, const LiveTask& task) {
    if (task.ended && task.wakers == 0 && task.index == kNobody) tasks_.erase(subject);
  }

  /// Copies the state of a followed task to the record and the scene. False for any other task.
  bool describe(const LiveTask& task, Record& record) {
    if (task.index == kNobody) return false;
    record.task = task.index;
    record.state = scene_.tasks[task.index].state = task.state;
    record.wakers = scene_.tasks[task.index].wakers = task.wakers;
    return true;
  }

  static Index running(const LiveThread& thread) {
    return thread.polls.empty() ? kNobody : thread.polls.back().record.task;
  }

  void next_turn(LiveThread& thread) {
    thread.turn = ++turns_;
    thread.fired.reset();
  }

  [[nodiscard]] bool all_followed() const {
    return scene_.totals.tasks == std::ssize(scene_.tasks);
  }

  void change(LiveTask& task, State state) {
    --in_state_[std::to_underlying(task.state)];
    ++in_state_[std::to_underlying(state)];
    task.state = state;
  }

  [[nodiscard]] Census census() const {
    return {in_state_, std::ssize(timers_), std::ssize(awaited_)};
  }

  void place(Record& record) {
    record.census = census();
    record.queues = queues_.pictures();
    latest_ = record.time;
    log_.place(record);
  }

  void log(Record& record, bool milestone = false) {
    place(record);
    log_.add({std::move(record)}, milestone);
  }

  Scene scene_;
  Log log_;
  std::map<ThreadId, LiveThread> threads_;
  std::map<Subject, LiveTask> tasks_;
  std::map<std::pair<Subject, std::int64_t>, LiveTimer> timers_;
  std::map<std::int64_t, LiveSocket> sockets_;
  std::set<std::pair<std::int64_t, bool>> awaited_;  // A descriptor, and whether to write.
  Queues queues_;
  std::set<Index> workers_;        // Threads that have used a queue of step 7's runtime,
  std::set<Index> other_pollers_;  // and those that have polled a task from elsewhere.
  decltype(Census::tasks) in_state_{};
  std::int64_t latest_ = 0;  // The time of the last record that was placed.
  std::int64_t turns_ = 0;
  std::int64_t timers_set_ = 0;
  std::int64_t unnamed_tasks_ = 0;
  std::int64_t unnamed_threads_ = 0;
};

Model::Model() : builder_(std::make_unique<Builder>()) {}
Model::~Model() = default;

void Model::add(const Event& event, ThreadId thread, std::int64_t time) {
  builder_->add(event, thread, time);
}

void Model::forget(ThreadId thread) { builder_->forget(thread); }

Scene Model::take_scene(std::int64_t duration) {
  auto next = std::make_unique<Builder>();
  Scene scene = builder_->finish(duration, *next);
  builder_ = std::move(next);
  return scene;
}

}  // namespace rt::trace
