#include "tools/demo/tracing.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

#include "tools/cli/text.h"
#include "tools/demo/last_words.h"
#include "tools/trace/file.h"
#include "tools/trace/recorder.h"
#include "tools/trace/timeline.h"

namespace rt::demo {

/// The recording in progress. The lock keeps the thread of the last words and the program's apart.
class Tracing::Session {
 public:
  Session(const std::string& program, bool timeline, std::string path)
      : run_{program, {}}, timeline_(timeline), path_(std::move(path)), title_(program) {
    trace::start_recording();
    trace::name_thread("main");
  }

  void begin_scene(std::string_view slug, std::string_view title) {
    const std::lock_guard lock(mutex_);
    trace::take_scene();  // What happens between scenes belongs to none.
    slug_ = slug;
    title_ = title;
    in_scene_ = true;
  }

  void end_scene() {
    const std::lock_guard lock(mutex_);
    if (close_scene()) draw();
  }

  bool finish(bool interrupted, std::string_view crash = {}) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(finished_, true)) return true;
    trace::stop_recording();
    const bool closed = close_scene(interrupted, crash);
    // The file comes first: a thread that has crashed may hold the lock of stdout.
    std::string report;
    const bool saved = path_.empty() || save(report);
    if (closed) draw();
    std::fputs(report.c_str(), stderr);
    return saved;
  }

 private:
  /// False if no scene was open.
  bool close_scene(bool interrupted = false, std::string_view crash = {}) {
    if (!std::exchange(in_scene_, false)) return false;
    trace::Scene scene = trace::take_scene();
    scene.slug = slug_;
    scene.title = title_;
    scene.interrupted = interrupted;
    scene.crash = crash;
    run_.scenes.push_back(std::move(scene));
    return true;
  }

  void draw() const {
    if (timeline_) {
      std::printf("\n%s", trace::timeline(run_.scenes.back(), cli::use_colour()).c_str());
    }
    std::fflush(stdout);
  }

  [[nodiscard]] bool save(std::string& report) const {
    try {
      const std::string copy = trace::save(run_, path_);
      report = "\nTrace written to " + cli::printable(path_) + '\n';
      report += trace::is_page(path_) ? "Open it in a browser to step through the run.\n"
                                      : "Open it in Perfetto: https://ui.perfetto.dev\n";
      long long dropped = 0;
      for (const trace::Scene& scene : run_.scenes) dropped += scene.totals.dropped;
      if (dropped > 0) {
        report += "To stay small it leaves out " + cli::grouped(dropped) +
                  " events; its totals count them.\n";
      }
      if (!copy.empty()) report += "The file that was there is now " + cli::printable(copy) + '\n';
      return true;
    } catch (const std::exception& error) {
      report = run_.program + ": " + error.what() + '\n';
      return false;
    }
  }

  std::mutex mutex_;
  trace::Run run_;
  bool timeline_;
  std::string path_;
  std::string slug_ = "run";
  std::string title_;
  bool in_scene_ = true;
  bool finished_ = false;
  // Last, as it uses all the others.
  LastWords last_words_{[this](std::string_view crash) { finish(true, crash); }};
};

Tracing::Tracing(cli::Flags& flags) : program_(flags.program()) {
  flags.toggle("--timeline", timeline_, "Draw the polls, wakes and parks in the terminal");
  flags.text("--trace", file_, "FILE",
             "Save the run: FILE.html to step through in a browser, FILE.json for Perfetto");
}

Tracing::~Tracing() { finish(); }

void Tracing::start_or_exit() {
  if (!timeline_ && file_.empty()) return;
  try {
    const std::string path = file_.empty() ? "" : cli::user_path(file_);
    if (!path.empty()) trace::check_writable(path);
    session_ = std::make_unique<Session>(program_, timeline_, path);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", program_.c_str(), error.what());
    std::exit(2);
  }
}

void Tracing::begin_scene(std::string_view slug, std::string_view title) {
  if (session_) session_->begin_scene(slug, title);
}

void Tracing::end_scene() {
  if (session_) session_->end_scene();
}

bool Tracing::finish() {
  const std::unique_ptr<Session> session = std::move(session_);
  return !session || session->finish(false);
}

}  // namespace rt::demo
