#ifndef TOOLS_LEARN_SETUP_H_
#define TOOLS_LEARN_SETUP_H_

// `setup`: tries out what the course needs from this machine, and sets up the editor.

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>

#include "tools/learn/checkout.h"
#include "tools/learn/editor.h"
#include "tools/learn/exercise.h"
#include "tools/learn/files.h"
#include "tools/learn/layout.h"
#include "tools/learn/process.h"
#include "tools/learn/terminal.h"
#include "tools/learn/text.h"
#include "tools/learn/views.h"

namespace rt::learn {

class Setup {
 public:
  explicit Setup(const Checkout& checkout) : checkout_(checkout) {}

  /// Prints a line per finding. Returns 1 if the checks can't work here.
  int run() {
    if (try_compiler()) {
      try_sanitizer("ASan, UBSan", "address,undefined", "use-after-free", "heap-use-after-free");
      try_sanitizer("TSan", "thread", "race", "data race");
    }
    look_at_descriptor_limit();
    write_compile_commands();
    look_at_clangd();
    print({"", broken_ ? "The checks won't work until that is mended."
                       : "Ready. Start with:  " + learn_command("watch")});
    return broken_ ? 1 : 0;
  }

 private:
  static constexpr const char* kProbe = "tools/learn/probe.cc";

  bool try_compiler() {
    const Finished build = run_tool({compiler_, "-std=c++23", "-fsyntax-only", kProbe});
    if (build.exit_code != 0) {
      fail("compiler", compiler_ + " can't compile C++23. Install g++ 12 or later.", build);
      return false;
    }
    const std::string version = run_tool({compiler_, "--version"}).output;
    report(Style::kGreen, "compiler", version.substr(0, version.find('\n')));
    return true;
  }

  /// A sanitizer works if it lets the correct probe through and reports the planted mistake.
  void try_sanitizer(const std::string& name, const std::string& flag, const std::string& mistake,
                     const std::string& expected) {
    std::filesystem::create_directories(checkout_.root / ".learn");
    const std::string program = (checkout_.root / ".learn/probe").string();
    const Finished build = run_tool({compiler_, "-std=c++23", "-w", "-fsanitize=" + flag, kProbe,
                                     "-pthread", "-lstdc++", "-lm", "-o", program});
    if (build.exit_code != 0) {
      return fail(name, "Install the sanitizer libraries of " + compiler_ + ".", build);
    }
    // As the checks do (tools/bazel/run_check.sh): without address randomisation where possible.
    Lines command = {program};
    if (run_tool({"setarch", "-R", "true"}).exit_code == 0) command = {"setarch", "-R", program};
    const Finished correct = run_tool(command);
    command.push_back(mistake);
    const Finished faulty = run_tool(command);
    std::filesystem::remove(program);
    if (correct.exit_code != 0) {
      return fail(name,
                  "A correct program fails under it. If the kernel spreads addresses too widely "
                  "for it, this helps: sudo sysctl vm.mmap_rnd_bits=28",
                  correct);
    }
    if (!faulty.output.contains(expected)) {
      return fail(name, "It missed a planted " + mistake + ".", faulty);
    }
    report(Style::kGreen, name, "caught a planted " + mistake);
  }

  void look_at_descriptor_limit() {
    // Both ends of 4000 connections, and some to spare. The programs raise their own soft limit.
    constexpr rlim_t kWanted = 8192;
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) throw_errno("getrlimit");
    const std::string found = "the hard limit is " + std::to_string(limit.rlim_max);
    if (limit.rlim_max >= kWanted) return report(Style::kGreen, "descriptors", found);
    report(Style::kYellow, "descriptors",
           found + ". Below " + std::to_string(kWanted) +
               " (see `ulimit -Hn`), step 5 may send its 4000 requests in waves and take longer.");
  }

  void write_compile_commands() {
    std::set<std::string> folders;
    std::set<std::string> files;
    for (const Exercise& exercise : checkout_.exercises) {
      folders.insert(exercise.folder);
      files.insert(exercise.file());
    }
    for (const std::string& folder : folders) {
      for (const auto& entry :
           std::filesystem::recursive_directory_iterator(checkout_.root / folder)) {
        const std::string file = entry.path().lexically_relative(checkout_.root).string();
        if (file.ends_with(".h") || file.ends_with(".cc")) files.insert(file);
      }
    }
    const std::string name = "compile_commands.json";
    const std::string json =
        compile_commands(checkout_.root.string(), compiler_, Lines(files.begin(), files.end()));
    std::string text = "wrote " + name + " for " + counted(files.size(), "file");
    if (checkout_.read_if_present(name).value_or(json) != json) {
      text += "; the old one is kept in " + checkout_.keep(name, "editor");
    }
    write_file(checkout_.root / name, json);
    report(Style::kGreen, "editor", text);
  }

  void look_at_clangd() {
    const int version = clangd_version(run_tool({"clangd", "--version"}).output);
    const std::string found = "version " + std::to_string(version);
    if (version >= kOldestClangd) return report(Style::kGreen, "clangd", found);
    const std::string wanted = "clangd-" + std::to_string(kOldestClangd);
    report(Style::kYellow, "clangd",
           (version == 0 ? "none on PATH, which is fine if your editor brings its own"
                         : found + " is too old to read <expected> and will show false errors") +
               ". Point your editor at " + wanted + " or later (sudo apt install " + wanted + ").");
  }

  Finished run_tool(const Lines& command) const {
    ProgressLine progress("Trying " + printable(Path(command[0]).filename().string()));
    return run_program(command, checkout_.root, [&] {
      if (is_terminal(STDERR_FILENO)) progress.update("");
    });
  }

  static void report(Style style, const std::string& subject, const std::string& text) {
    const std::string mark = style == Style::kGreen ? "ok" : style == Style::kRed ? "FAIL" : "note";
    Lines rows = wrap(padded(mark, 6) + padded(subject, 13) + text, prose_width(), 19);
    rows[0].replace(0, mark.size(), styled(style, mark));
    print(rows);
  }

  void fail(const std::string& subject, const std::string& advice, const Finished& evidence) {
    broken_ = true;
    report(Style::kRed, subject, advice);
    for (const std::string& line : fit(lines_of(evidence.output), 6)) {
      print({"      " + printable(line)});
    }
  }

  const Checkout& checkout_;
  const std::string compiler_ = compiler();
  bool broken_ = false;
};

}  // namespace rt::learn

#endif  // TOOLS_LEARN_SETUP_H_
