// The server's command line.
#ifndef STEP06_COORDINATION_KV_SETTINGS_H_
#define STEP06_COORDINATION_KV_SETTINGS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "step06_coordination/kv/limits.h"
#include "tools/cli/flags.h"

namespace rt::kv {

struct Settings {
  std::uint16_t port;
  Limits limits;
};

/// Adds the server's flags to any that `flags` has, and reads them all. Exits at a mistake.
inline Settings parse_settings(cli::Flags flags, int argc, char** argv) {
  constexpr std::int64_t kMost = std::int64_t{1} << 30;
  const Limits usual;
  std::int64_t port = 6380;
  auto value_bytes = static_cast<std::int64_t>(usual.value_bytes);
  auto command_bytes = static_cast<std::int64_t>(usual.command_bytes);
  auto arguments = static_cast<std::int64_t>(usual.arguments);
  auto clients = static_cast<std::int64_t>(usual.clients);
  auto queued_bytes = static_cast<std::int64_t>(usual.queued_bytes);
  std::int64_t grace_ms = usual.grace / std::chrono::milliseconds(1);

  flags.number("--port", port, 0, 65535, "The port to listen on; 0 picks a free one.");
  flags.number("--max-value-bytes", value_bytes, 1, kMost, "The longest key, value or message.");
  flags.number("--max-command-bytes", command_bytes, 1, kMost, "The longest command, as sent.");
  flags.number("--max-arguments", arguments, 1, kMost, "The most words in a command.");
  flags.number("--max-clients", clients, 1, kMost, "The most clients at once.");
  flags.number("--max-queued-bytes", queued_bytes, 1, kMost, "What may wait for a subscriber.");
  flags.number("--grace-ms", grace_ms, 1, kMost, "The wait for a client that is being closed.");
  flags.epilogue("It stores nothing on disk. docs/kv.md lists its commands.");
  flags.parse_or_exit(argc, argv);
  return {static_cast<std::uint16_t>(port),
          {.value_bytes = static_cast<std::size_t>(value_bytes),
           .command_bytes = static_cast<std::size_t>(command_bytes),
           .arguments = static_cast<std::size_t>(arguments),
           .clients = static_cast<std::size_t>(clients),
           .queued_bytes = static_cast<std::size_t>(queued_bytes),
           .grace = std::chrono::milliseconds(grace_ms)}};
}

}  // namespace rt::kv

#endif  // STEP06_COORDINATION_KV_SETTINGS_H_
