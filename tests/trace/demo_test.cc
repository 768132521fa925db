#include "tools/demo/demo.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tools/cli/flags.h"
#include "tools/cli/text.h"
#include "tools/demo/measure.h"
#include "tools/demo/tracing.h"
#include "trace/hook.h"

extern "C" [[gnu::weak]] void __tsan_acquire(void*);  // Null unless built with TSan.

namespace rt {
namespace {

using Words = std::vector<const char*>;
using testing::ExitedWithCode;

struct ServerFlags : testing::Test {
  ServerFlags() {
    flags.number("--port", port, 0, 65535, "Where to listen");
    flags.toggle("--quiet", quiet, "Say less");
    flags.choice("--mode", mode, {"reactor", "polling", "threads"}, "How to wait");
    flags.text("--log", log, "FILE", "Where to write");
  }

  cli::Parsed parse(Words words) const {
    words.insert(words.begin(), "server");
    return flags.parse(static_cast<int>(words.size()), words.data());
  }

  std::int64_t port = 7878;
  bool quiet = false;
  std::string mode = "reactor";
  std::string log;
  cli::Flags flags{"server", "Serves."};
};

TEST_F(ServerFlags, BothSpellingsSetTheVariables) {
  EXPECT_EQ(parse({"--port=0", "--quiet", "--mode", "threads", "--log=a b=c"}).error, "");
  EXPECT_EQ(port, 0);
  EXPECT_TRUE(quiet);
  EXPECT_EQ(mode, "threads");
  EXPECT_EQ(log, "a b=c");
}

TEST_F(ServerFlags, EachMistakeIsNamed) {
  for (const char* bad : {"-1", "65536", "80x", "1.5", "99999999999999999999"}) {
    EXPECT_EQ(parse({"--port", bad}).error,
              "--port takes a whole number from 0 to 65535, not \"" + std::string(bad) + '"');
  }
  EXPECT_EQ(port, 7878);
  EXPECT_EQ(parse({"--mode=x\n"}).error, R"(--mode takes reactor, polling or threads, not "x\n")");
  EXPECT_EQ(parse({"--log", "--quiet"}).error, "--log needs a value: --log FILE");
  EXPECT_EQ(parse({"--port"}).error, "--port needs a value: --port N");
  EXPECT_EQ(parse({"--quiet=no"}).error, "--quiet takes no value");
  EXPECT_EQ(parse({"--prot=1"}).error, R"(unknown flag "--prot")");
  EXPECT_EQ(parse({"80"}).error, R"(unexpected argument "80")");
}

TEST_F(ServerFlags, HelpShowsTheDefaults) {
  EXPECT_TRUE(parse({"--port=1", "--help"}).help);
  EXPECT_TRUE(flags.help().contains("  --port N            Where to listen (default: 7878)\n"));
}

TEST(Text, IsSpelledOutMeasuredAndCut) {
  EXPECT_EQ(cli::printable("é中\033\n\xc0\x80\xed\xa0\x80\u2028\xe4\xb8"),
            R"(é中\x1b\n\xc0\x80\xed\xa0\x80\u2028\xe4\xb8)");
  EXPECT_EQ(cli::width("a中e\u0301"), 4U);
  EXPECT_EQ(cli::shorten("异步异步", 6), "异步…");
  EXPECT_EQ(cli::wrap("ab cd 异步异", 5), (std::vector<std::string>{"ab cd", "异步", "异"}));
  EXPECT_EQ(cli::grouped(4000), "4000");
  EXPECT_EQ(cli::grouped(-123456789), "-123,456,789");
}

TEST(Measure, SeesWorkAndMemory) {
  const demo::Stopwatch watch;
  const std::int64_t before = demo::resident_bytes();
  const std::string block(std::size_t{32} << 20U, 'x');
  EXPECT_GT(demo::resident_bytes() - before, std::ssize(block) / 2);
  EXPECT_GE(demo::virtual_bytes(), demo::resident_bytes());
  EXPECT_GT(watch.cpu_ms(), 0);
  EXPECT_GT(watch.wall_ms(), 0);
}

void hang() {
  const int task = 0;
  trace::emit(trace::Kind::kSpawn, &task, "stuck");
  trace::emit(trace::Kind::kPoll, &task);
  trace::emit(trace::Kind::kPending, &task);
  const trace::Parked parked(&task, "parker");
  std::raise(SIGINT);
  for (;;) pause();
}

void (*end_the_process)() = nullptr;

void die_in_a_poll() {
  const int task = 0;
  trace::emit(trace::Kind::kSpawn, &task, "doomed");
  trace::emit(trace::Kind::kPoll, &task);
  end_the_process();
  for (;;) pause();
}

void write_to_a_forbidden_page() {
  *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 0;
}

void recurse() {
  const volatile bool again = true;
  trace::note("deeper");
  if (again) recurse();
  trace::note("back");
}

/// Runs a demo as `bazel run` would from a fresh directory, with both outputs on stderr.
class DemoDeathTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(directory_.data()), nullptr); }

  [[noreturn]] void play(Words words) const {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setenv("BUILD_WORKING_DIRECTORY", directory_.c_str(), 1);
    words.insert(words.begin(), "demo");
    cli::Flags flags("demo", "Shows.");
    const int status = demo::run(static_cast<int>(words.size()), words.data(), flags,
                                 {{"one", "First", [] { trace::note("hello"); }},
                                  {"bad", "Bad", [] { throw std::runtime_error("no"); }, false},
                                  {"hang", "Hangs", hang, false},
                                  {"die", "Dies", die_in_a_poll, false},
                                  {"two", "Second", [] { std::puts("said"); }}});
    std::fflush(stdout);
    _exit(status);
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ifstream file(directory_ + '/' + name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string directory_ = testing::TempDir() + "a demo XXXXXX";
};

TEST_F(DemoDeathTest, PlaysTheDefaultScenesOrTheNamedOne) {
  EXPECT_EXIT(play({}), ExitedWithCode(0), "^== First ==\n\n== Second ==\nsaid\n$");
  EXPECT_EXIT(play({"--scene=two"}), ExitedWithCode(0), "^== Second ==\nsaid\n$");
  EXPECT_EXIT(play({"--scene=six"}), ExitedWithCode(2), "takes one, bad, hang, die or two");
  EXPECT_EXIT(play({"--help"}), ExitedWithCode(0), "hang +Hangs .only with --scene");
}

TEST_F(DemoDeathTest, EachSceneGetsATimelineWithoutColourInAPipe) {
  EXPECT_EXIT(play({"--timeline"}), ExitedWithCode(0),
              "^[^\033]*hello[^\033]*Second[^\033]*Nothing in this scene is traced.\n$");
}

TEST_F(DemoDeathTest, ASceneThatThrowsFailsAndIsStillSaved) {
  EXPECT_EXIT(play({"--scene=bad", "--trace=t.json"}), ExitedWithCode(1), "\"bad\" failed: no");
  EXPECT_TRUE(read("t.json").contains(R"("slug":"bad")"));
}

TEST_F(DemoDeathTest, AnEarlierFileIsKept) {
  std::ofstream(directory_ + "/my run.html") << "mine";
  EXPECT_EXIT(play({"--trace", "my run.html"}), ExitedWithCode(0), "is now .*/my run.1.html");
  EXPECT_EXIT(play({"--trace", "my run.html"}), ExitedWithCode(0), "is now .*/my run.2.html");
  EXPECT_EQ(read("my run.1.html"), "mine");
  EXPECT_TRUE(read("my run.html").starts_with("<!"));
  EXPECT_TRUE(read("my run.html").contains(R"("text":"hello")"));
}

TEST_F(DemoDeathTest, AnUnwritableFileIsRefusedBeforeTheRun) {
  EXPECT_EXIT(play({"--trace=no/t.json"}), ExitedWithCode(2),
              "^demo: can't write the trace to [^\n]*/no/t.json: No such file or directory\n$");
  EXPECT_EXIT(play({"--trace=."}), ExitedWithCode(2), "^demo: [^\n]*it is a directory\n$");
  ASSERT_EQ(mkfifo((directory_ + "/pipe").c_str(), 0600), 0);
  EXPECT_EXIT(play({"--trace=pipe"}), ExitedWithCode(2), "not a regular file");
}

TEST_F(DemoDeathTest, CtrlCShowsAHungRun) {
  EXPECT_EXIT(play({"--scene=hang", "--timeline", "--trace=t.json"}),
              testing::KilledBySignal(SIGINT), "main parks.*Interrupted.*stuck is Pending");
  EXPECT_TRUE(read("t.json").contains(R"("interrupted":true)"));
}

TEST_F(DemoDeathTest, ARunIsSavedHoweverItEnds) {
  const auto failed = [](int status) { return status != 0; };  // A sanitizer has its own status.
  const auto expect_saved = [&](void (*end)(), const auto& status, const std::string& crash) {
    end_the_process = end;
    EXPECT_EXIT(play({"--scene=die", "--timeline", "--trace=t.json"}), status,
                (crash.empty() ? "Interrupted" : "Ended by " + crash) +
                    ".*doomed is still in a poll.*Trace written");
    EXPECT_EQ(read("t.json").contains(R"("crash":")" + crash), !crash.empty());
  };
  expect_saved([] { std::abort(); }, testing::KilledBySignal(SIGABRT), "SIGABRT");
  expect_saved([] { std::exit(7); }, ExitedWithCode(7), "exit");
  expect_saved([] { std::raise(SIGTERM); }, testing::KilledBySignal(SIGTERM), "");
  expect_saved([] { std::thread(write_to_a_forbidden_page).join(); }, failed, "SIGSEGV");
  // TSan has a limit of its own to the depth of calls.
  if (__tsan_acquire == nullptr) expect_saved(recurse, failed, "SIGSEGV");
}

[[noreturn]] void serve_until_sigint() {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  cli::Flags flags("server", "Serves.");
  demo::Tracing tracing(flags);
  const char* words[] = {"server", "--timeline"};
  flags.parse_or_exit(2, words);
  tracing.start_or_exit();

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  kill(getpid(), SIGINT);
  int received = 0;
  sigwait(&signals, &received);
  trace::note("drained");
  _exit(tracing.finish() ? 0 : 1);
}

TEST(TracingDeathTest, LeavesSigintToAProgramThatWaitsForIt) {
  EXPECT_EXIT(serve_until_sigint(), ExitedWithCode(0), "drained");
}

}  // namespace
}  // namespace rt
