#ifndef TOOLS_LEARN_WATCH_H_
#define TOOLS_LEARN_WATCH_H_

// `watch`: one exercise on the screen, checked again whenever it is saved.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tools/learn/checker.h"
#include "tools/learn/checkout.h"
#include "tools/learn/exercise.h"
#include "tools/learn/frame.h"
#include "tools/learn/lesson.h"
#include "tools/learn/report.h"
#include "tools/learn/saves.h"
#include "tools/learn/signals.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"
#include "tools/learn/views.h"

namespace rt::learn {

class Watch {
 public:
  /// Begins at the exercise in position `start`, or else where the learner left off.
  Watch(const Checkout& checkout, std::optional<std::size_t> start)
      : checkout_(checkout),
        current_(start ? *start : checkout.last_edited(checkout.exercises)),
        seeking_(!start) {}

  /// Returns when the learner quits or every exercise passes. Throws Interrupted.
  void run() {
    while (!done_) {
      try {
        work();
        while (!done_) {
          wait_readable({saves_.fd(), keyboard_.fd(), redraws_.fd()}, -1);
          handle_events();
        }
      } catch (const StartOver&) {
        verdict_.reset();
      }
    }
  }

 private:
  /// Abandons whatever is going on, a running Bazel included: its answer would be out of date.
  struct StartOver {};

  /// Checks the current exercise and, as long as that passes, moves on.
  void work() {
    while (true) {
      draw();
      if (seeking_ || states_.empty()) states_ = checker_.survey(checkout_.exercises);
      if (seeking_ && !seek_unfinished()) return finish();
      draw();
      const Verdict verdict = checker_.check(exercise());
      states_[current_] = verdict.state;
      if (verdict.state != State::kPassed) {
        verdict_ = verdict;
        return draw();
      }
      just_passed_ = {current_, verdict};
      seeking_ = true;
      if (!live_) print(praise());
    }
  }

  /// Moves to the next exercise that hasn't passed, going round the end. False if there is none.
  bool seek_unfinished() {
    const std::optional<std::size_t> position = next_to_do(checkout_.exercises, states_, current_);
    if (position) go_to(*position);
    return position.has_value();
  }

  void go_to(std::size_t position) {
    if (position != current_) hint_ = 0;
    current_ = position;
    seeking_ = false;
  }

  [[noreturn]] void start_over_at(std::size_t position) {
    go_to(position);
    just_passed_.reset();
    throw StartOver{};
  }

  void handle_events() {
    if (redraws_.take() != 0) {
      keyboard_.claim();
      if (live_) draw();
    }
    handle_key(keyboard_.take());
    const std::set<std::size_t> saved = saves_.take();
    if (saved.size() > 1) states_.clear();
    if (!saved.empty()) start_over_at(saved.contains(current_) ? current_ : *saved.begin());
  }

  void handle_key(char key) {
    if (key == 'q') done_ = true;
    if (key == 'q' || key == 'r') start_over_at(current_);
    if (key == 'n') start_over_at(unfinished_neighbour(1));
    if (key == 'p') start_over_at(unfinished_neighbour(checkout_.exercises.size() - 1));
    if (key == 'h' && !seeking_) {
      hint_ = (hint_ + 1) % (kHintCount + 1);
      checkout_.set_hints_seen(exercise(), std::max(hint_, checkout_.hints_seen(exercise())));
      draw();
    }
  }

  /// The nearest other exercise that hasn't passed, going round the list in strides of `stride`.
  std::size_t unfinished_neighbour(std::size_t stride) const {
    std::size_t position = current_;
    do {
      position = (position + stride) % checkout_.exercises.size();
    } while (position != current_ && !states_.empty() && states_[position] == State::kPassed);
    return position;
  }

  const Exercise& exercise() const { return checkout_.exercises[current_]; }

  Lines praise() const {
    if (!just_passed_) return {};
    Lines rows = states_.empty() ? Lines{} : graduate_view(checkout_.exercises, states_);
    append(rows,
           verdict_view(checkout_, checkout_.exercises[just_passed_->first], just_passed_->second));
    return rows;
  }

  /// A terminal is redrawn at every change. A pipe gets each verdict once.
  void draw() const {
    if (!live_ && !verdict_) return;
    Frame frame;
    if (live_) frame.praise = praise();
    if (!seeking_) frame.exercise = exercise_view(exercise());
    if (verdict_) frame.verdict = verdict_view(checkout_, exercise(), *verdict_);
    for (std::size_t number = 1; number <= hint_ && !seeking_; ++number) {
      frame.hints.push_back(hint_view(checkout_, exercise(), number));
    }
    std::string keys;
    if (!states_.empty())
      keys = passed_of_all(counted_states(checkout_.exercises, states_)) + " passed. ";
    keys += "Save to check. ";
    keys += keyboard_.fd() >= 0 ? "h:hint  n:next  p:previous  r:rerun  q:quit" : "Ctrl-C quits.";
    frame.keys = styled_rows(Style::kDim, prose(keys));
    // The last row is for the cursor and the progress line.
    const bool scrolls = verdict_ && has_schedule(verdict_->output);
    const Lines rows = compose(frame, (scrolls ? kRoomForAnything : terminal_size()).height - 1);
    write_now(stdout, (live_ ? kClearScreen : "\n") + join(rows, "\n") + "\n");
  }

  void finish() {
    if (live_) {
      write_now(stdout, kClearScreen);
      if (just_passed_) print(praise());
    }
    print({""});
    print(finished_view(checkout_.exercises));
    done_ = true;
  }

  static constexpr const char* kClearScreen = "\x1b[H\x1b[J";

  const Checkout& checkout_;
  const bool live_ = is_terminal(STDOUT_FILENO);
  const Keyboard keyboard_;
  const Signals redraws_{SIGWINCH, SIGCONT};
  Saves saves_{checkout_.root, checkout_.exercises};
  const Checker checker_{checkout_, [this] { handle_events(); }};

  std::size_t current_;
  bool seeking_;                    ///< `current_` is only where the search for work begins.
  std::vector<State> states_;       ///< Empty when they have to be found out.
  std::optional<Verdict> verdict_;  ///< Of the current exercise; nothing while it is being checked.
  std::optional<std::pair<std::size_t, Verdict>> just_passed_;
  std::size_t hint_ = 0;  ///< The latest hint on the screen, or 0.
  bool done_ = false;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_WATCH_H_
