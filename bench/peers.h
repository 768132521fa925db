#ifndef BENCH_PEERS_H_
#define BENCH_PEERS_H_

// The peers are optional, so Bazel doesn't build them. The benchmark does, in a cache folder.

#include <algorithm>
#include <expected>
#include <string>

#include "bench/files.h"
#include "bench/process.h"

namespace rt::bench {

struct BuiltPeer {
  Path program;
  std::string version;  ///< Of its library.
};

/// A peer that is ready to run, or why there is none and how to get it.
using Peer = std::expected<BuiltPeer, std::string>;

inline Process::Exit run_tool(const Command& command) {
  return Process(command).wait(std::chrono::minutes(15));
}

/// Leaves an equal copy alone. Returns the copy's date, which is when the contents last changed.
inline std::filesystem::file_time_type copy_if_changed(const Path& from, const Path& to) {
  const std::string text = read_file(from);
  if (!std::filesystem::exists(to) || read_file(to) != text) write_file(to, text);
  return last_write_time(to);
}

/// Builds bench/asio in `folder`, at the optimisation level of `-c opt`.
inline Peer build_asio(const Path& folder) {
  const Path source = folder / "server.cc";
  const Path binary = folder / "asio-peer";
  if (run_tool({"g++", "-E", "-include", "asio/version.hpp", "-xc++", "/dev/null"}).status != 0) {
    return std::unexpected("it needs g++ and Asio (Debian, Ubuntu: apt install libasio-dev)");
  }
  const Path header = "bench/asio/include_asio.h";
  const auto changed = std::max(copy_if_changed("bench/asio/server.cc", source),
                                copy_if_changed(header, folder / header));
  if (!std::filesystem::exists(binary) || last_write_time(binary) < changed) {
    const Path unfinished = folder / "unfinished";
    const Process::Exit build = run_tool({"g++", "-std=c++23", "-O2", "-DNDEBUG", "-pthread",
                                          "-iquote", folder, source, "-o", unfinished});
    if (build.status != 0) return std::unexpected("it doesn't compile:\n" + build.output);
    std::filesystem::rename(unfinished, binary);
  }
  return BuiltPeer{binary, "Asio " + run_tool({binary, "--version"}).output};
}

/// Builds one program of bench/tokio in `folder`, where they all share one build of Tokio. It is
/// offline if Debian's Tokio is installed, else as Cargo is set up.
inline Peer build_tokio(const Path& folder, const std::string& program) {
  if (run_tool({"cargo", "--version"}).status != 0) {
    return std::unexpected("it needs Cargo (Debian, Ubuntu: apt install cargo librust-tokio-dev)");
  }
  const std::string debian_crates = "/usr/share/cargo/registry";
  std::error_code absent;
  bool offline = false;
  for (const auto& crate : std::filesystem::directory_iterator(debian_crates, absent)) {
    offline = offline || crate.path().filename().string().starts_with("tokio-1.");
  }

  const Path package = folder / (offline ? "debian" : "cargo");  // Their lock files differ.
  copy_if_changed("bench/tokio/Cargo.toml", package / "Cargo.toml");
  for (const auto& entry : std::filesystem::directory_iterator("bench/tokio")) {
    const Path& source = entry.path();
    if (source.extension() == ".rs") copy_if_changed(source, package / source.filename());
  }
  Command cargo = {"cargo", "build", "--release", "--quiet", "--bin", program};
  cargo.insert(cargo.end(), {"--manifest-path", package / "Cargo.toml"});
  cargo.insert(cargo.end(), {"--target-dir", package / "target"});
  if (offline) {
    cargo.insert(cargo.end(), {"--offline", "--config", "source.crates-io.replace-with='debian'",
                               "--config", "source.debian.directory='" + debian_crates + "'"});
  }
  const Process::Exit build = run_tool(cargo);
  if (build.status != 0) {
    return std::unexpected("Cargo failed (with no network: apt install librust-tokio-dev):\n" +
                           build.output);
  }
  const std::string version =
      after(read_file(package / "Cargo.lock"), "name = \"tokio\"\nversion = \"");
  return BuiltPeer{package / "target/release" / program,
                   "Tokio " + version.substr(0, version.find('"'))};
}

/// The installed redis-server.
inline Peer find_redis() {
  const Process::Exit answer = run_tool({"redis-server", "--version"});
  if (answer.status != 0) {
    return std::unexpected("it needs redis-server (Debian, Ubuntu: apt install redis-server)");
  }
  const std::string version = after(answer.output, " v=");
  return BuiltPeer{"redis-server", "Redis " + version.substr(0, version.find(' '))};
}

}  // namespace rt::bench

#endif  // BENCH_PEERS_H_
