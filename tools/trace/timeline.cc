#include "tools/trace/timeline.h"

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <utility>

#include "tools/cli/text.h"
#include "tools/trace/rows.h"

namespace rt::trace {
namespace {

constexpr std::size_t kColumns = 80;
constexpr std::size_t kTimeColumns = 8;
constexpr std::size_t kGutter = 3;       // Before each lane: room for an arrow.
constexpr std::size_t kFlatHeader = 20;  // Names that fit in this many columns share one line.

constexpr std::string_view kDim = "2";
constexpr std::string_view kLaneColours[] = {"36", "35", "34", "33", "32"};

struct Symbol {
  std::string_view drawn;
  std::string_view meaning;
};
// In the order of Glyph.
constexpr Symbol kSymbols[] = {
    {" ", ""},       {"│", "can run"}, {"┊", "waits"}, {"┃", "in a poll"}, {"○", "spawn"},
    {"●", "poll"},   {"╹", ""},        {"■", "Ready"}, {"×", "no result"}, {"▼", "park"},
    {"▲", "resume"}, {"◇", "note"},    {"◆", "steal"}, {"⋮", ""}};
static_assert(std::size(kSymbols) == static_cast<std::size_t>(Glyph::kSkipped) + 1);

std::string spaces(std::size_t columns) {
  std::string out;
  out.resize(columns, ' ');
  return out;
}

std::string left(const std::string& text, std::size_t columns) {
  return text + spaces(columns - std::min(columns, cli::width(text)));
}

std::string right(const std::string& text, std::size_t columns) {
  return spaces(columns - std::min(columns, cli::width(text))) + text;
}

/// Like cli::wrap, but prefers to break after a comma.
std::vector<std::string> wrap_list(std::string_view text, std::size_t columns) {
  std::vector<std::string> lines;
  while (text.size() > columns) {
    const std::size_t comma = text.rfind(", ", columns - 1);
    if (comma == std::string_view::npos) break;
    lines.emplace_back(text.substr(0, comma + 1));
    text.remove_prefix(comma + 2);
  }
  for (std::string& rest : cli::wrap(text, columns)) lines.push_back(std::move(rest));
  return lines;
}

class Canvas {
 public:
  Canvas(const Scene& scene, bool colour) : scene_(scene), sheet_(to_rows(scene)), colour_(colour) {
    std::size_t names = 0;
    for (const std::string& name : sheet_.lanes) names += lane_columns(name);
    flat_ = names <= kFlatHeader;
    std::size_t x = kGutter;
    for (const std::string& name : sheet_.lanes) {
      x_.push_back(x);
      x += flat_ ? lane_columns(name) : kGutter;
    }
    text_x_ = x;
  }

  std::string draw() && {
    if (sheet_.rows.empty()) {
      line("Nothing in this scene is traced.");
    } else {
      const std::vector<Row> rows = fold(sheet_.rows);
      draw_header();
      for (const Row& row : rows) draw_row(row);
      line("");
      draw_legend(rows);
      draw_totals();
    }
    draw_unfinished();
    return std::move(out_);
  }

 private:
  struct Cell {
    std::string_view drawn = " ";
    std::string_view style{};
  };

  static std::size_t lane_columns(const std::string& name) {
    return std::max(kGutter, cli::width(name) + 2);
  }

  static std::string_view colour_of(Index lane) {
    return kLaneColours[lane % std::size(kLaneColours)];
  }

  /// Names side by side if they are short, else as a staircase.
  void draw_header() {
    const std::size_t lanes = sheet_.lanes.size();
    const std::string unit = paint(right("ms", kTimeColumns), kDim);
    if (flat_) {
      std::string names;
      for (Index i = 0; i < lanes; ++i) {
        names += paint(left(sheet_.lanes[i], lane_columns(sheet_.lanes[i])), colour_of(i));
      }
      line(unit + spaces(kGutter) + names);
      return;
    }
    std::string stems = spaces(kGutter);
    for (Index i = 0; i < lanes; ++i) {
      line((i + 1 == lanes ? unit : spaces(kTimeColumns)) + stems +
           paint(sheet_.lanes[i], colour_of(i)));
      stems += paint("·", kDim) + spaces(kGutter - 1);
    }
  }

  void draw_row(const Row& row) {
    const std::size_t room = kColumns - kTimeColumns - text_x_;
    const std::string aside = row.aside.empty() ? "" : '(' + row.aside + ')';
    std::vector<std::string> lines;
    if (!aside.empty() && cli::width(row.text) + 1 + cli::width(aside) <= room) {
      lines.push_back(highlight(row.text) + ' ' + paint(aside, kDim));
    } else {
      for (const std::string& part : cli::wrap(row.text, room)) lines.push_back(highlight(part));
      for (const std::string& part : wrap_list(aside, room - 2)) {
        lines.push_back("  " + paint(part, kDim));
      }
    }
    if (lines.empty()) lines.emplace_back();

    const std::string time = row.summary ? "" : time_text(row.time);
    line(paint(right(time, kTimeColumns), kDim) + lanes_of(row) + lines[0]);
    Row below;
    below.lanes = row.after.empty() ? row.lanes : row.after;
    for (std::size_t i = 1; i < lines.size(); ++i) {
      line(spaces(kTimeColumns) + lanes_of(below) + lines[i]);
    }
  }

  [[nodiscard]] std::string lanes_of(const Row& row) const {
    std::vector<Cell> cells(text_x_);
    cells[1].drawn = kSymbols[std::to_underlying(row.margin)].drawn;
    for (Index i = 0; i < row.lanes.size(); ++i) {
      const Glyph glyph = row.lanes[i];
      cells[x_[i]] = {kSymbols[std::to_underlying(glyph)].drawn,
                      glyph == Glyph::kAsleep ? kDim : colour_of(i)};
    }
    if (row.to != kNobody && row.from == kNobody) {
      cells[x_[row.to]].drawn = "►";  // A shaft would seem to come from the next lane.
    } else if (row.to != kNobody) {
      const std::size_t to = x_[row.to];
      const std::size_t from = x_[row.from];
      const std::string_view style = colour_of(row.from);
      const bool rightwards = from < to;
      for (std::size_t x = std::min(from, to) + 1; x < std::max(from, to); ++x) {
        cells[x] = {"─", style};
      }
      cells[rightwards ? to - 1 : to + 1] = {rightwards ? "►" : "◄", style};
      cells[from] = {rightwards ? "├" : "┤", style};
    }
    std::string out;
    for (const Cell& cell : cells) out += paint(cell.drawn, cell.style);
    return out;
  }

  /// Explains only the symbols that appear.
  void draw_legend(const std::vector<Row>& rows) {
    std::array<bool, std::size(kSymbols)> used{};
    bool arrows = false;
    for (const Row& row : rows) {
      for (const Glyph glyph : row.lanes) used[std::to_underlying(glyph)] = true;
      used[std::to_underlying(row.margin)] = true;
      arrows = arrows || row.to != kNobody;
    }
    std::string states;
    std::string events;
    for (std::size_t i = 0; i < used.size(); ++i) {
      const auto [drawn, meaning] = kSymbols[i];
      if (!used[i] || meaning.empty()) continue;
      std::string& part = i < std::to_underlying(Glyph::kSpawn) ? states : events;
      part.append("  ").append(drawn).append(" ").append(meaning);
    }
    if (arrows) events += "  ► wake";
    if (cli::width(states + events) > kColumns) line(paint(std::exchange(states, {}), kDim));
    if (cli::width(events) > kColumns) {
      const std::size_t last = events.rfind("  ");
      line(paint(events.substr(0, last), kDim));
      events.erase(0, last);
    }
    line(paint(states + events, kDim));
  }

  void draw_totals() {
    const Totals& sum = scene_.totals;
    std::string text = counted(sum.threads, "thread");
    if (sum.tasks > 0) {
      text += ", " + counted(sum.tasks, "task") + ", " + counted(sum.polls, "poll") + ", " +
              counted(sum.wakes, "wake");
    }
    text += ", " + counted(sum.parks, "park") + " in " + duration_text(scene_.duration) + '.';
    paragraph(text);
    if (scene_.queues != nullptr) draw_moves();
    if (std::cmp_less(sheet_.tasks.size(), sum.tasks)) {
      paragraph("The lanes show " + std::to_string(sheet_.tasks.size()) + " of the tasks.");
      draw_groups();
    } else if (sum.tasks == 0 && std::cmp_less(sheet_.lanes.size(), sum.threads)) {
      paragraph("The lanes show " + std::to_string(sheet_.lanes.size()) + " of the threads.");
    }
  }

  void draw_moves() {
    const Totals& sum = scene_.totals;
    std::string text = counted(sum.steals, "steal");
    if (sum.steals > 0) text += " of " + counted(sum.stolen, "task") + " in all";
    if (sum.overflows > 0) text += ", " + counted(sum.overflows, "overflow");
    paragraph(text + '.');
  }

  void draw_groups() {
    const auto table_row = [&](const std::string& name, const std::array<std::string, 4>& cells) {
      std::string text = "  " + left(cli::shorten(name, 26), 26);
      for (const std::string& cell : cells) text += right(cell, 12);
      return text;
    };
    line("");
    line(paint(table_row("", {"tasks", "Ready", "polls", "wakes"}), kDim));
    for (const Group& group : scene_.groups) {
      line(table_row(group.name, {cli::grouped(group.tasks), cli::grouped(group.done),
                                  cli::grouped(group.polls), cli::grouped(group.wakes)}));
    }
    constexpr const char* kCauses[] = {"by a timer", "by a socket", "by itself", "by another task",
                                       "by a thread"};
    std::string causes;
    for (std::size_t i = 0; i < std::size(kCauses); ++i) {
      if (const std::int64_t wakes = scene_.totals.wakes_by_cause[i]; wakes > 0) {
        causes += (causes.empty() ? "" : ", ") + cli::grouped(wakes) + ' ' + kCauses[i];
      }
    }
    if (!causes.empty()) paragraph("Woken " + causes + '.');
  }

  /// After a hang, these lines are the diagnosis.
  void draw_unfinished() {
    if (scene_.interrupted) {
      const std::string how = scene_.crash.empty() ? "Interrupted" : "Ended by " + scene_.crash;
      paragraph(how + ": this is the run so far.");
    }
    for (const Index i : sheet_.tasks) {
      const Task& task = scene_.tasks[i];
      if (finished(task.state)) continue;
      std::string fate = " is still in a poll.";
      if (task.state == State::kQueued) {
        fate = task.polls == 0 ? " was never polled." : " was woken, but not polled again.";
      } else if (task.state == State::kWaiting) {
        fate = task.wakers == 0 ? " is Pending and nobody holds its waker, so nothing can wake it."
                                : " is Pending; its waker is held, but has not been woken.";
      }
      paragraph(task_label(scene_, i) + fate);
    }
  }

  [[nodiscard]] std::string time_text(std::int64_t nanoseconds) const {
    int decimals = 2;
    if (scene_.duration >= 1'000'000'000) decimals = scene_.duration < 100'000'000'000 ? 1 : 0;
    char text[32];
    std::snprintf(text, sizeof text, "%.*f", decimals, static_cast<double>(nanoseconds) / 1e6);
    return text;
  }

  [[nodiscard]] std::string highlight(const std::string& text) const {
    constexpr std::pair<std::string_view, std::string_view> kResults[] = {
        {"→ Pending", "33"}, {"→ Ready", "1;32"}, {"→ throws", "1;31"}};
    for (const auto& [result, style] : kResults) {
      if (text.ends_with(result)) {
        return text.substr(0, text.size() - result.size()) + paint(result, style);
      }
    }
    return text;
  }

  [[nodiscard]] std::string paint(std::string_view text, std::string_view style) const {
    if (!colour_ || style.empty() || text == " ") return std::string(text);
    return "\033[" + std::string(style) + 'm' + std::string(text) + "\033[0m";
  }

  void paragraph(const std::string& text) {
    for (const std::string& part : cli::wrap(text, kColumns - 2)) line("  " + part);
  }

  void line(const std::string& text) {
    out_ += text.substr(0, text.find_last_not_of(' ') + 1);
    out_ += '\n';
  }

  const Scene& scene_;
  Sheet sheet_;
  bool colour_;
  bool flat_ = true;
  std::vector<std::size_t> x_;  // Of each lane, from the end of the time column.
  std::size_t text_x_ = 0;
  std::string out_;
};

}  // namespace

std::string timeline(const Scene& scene, bool colour) { return Canvas(scene, colour).draw(); }

}  // namespace rt::trace
