// The key-value server as a program: it runs until SIGINT or SIGTERM.
#include <cstdio>
#include <exception>

#include "step06_coordination/kv/program.h"
#include "tools/cli/flags.h"

int main(int argc, char** argv) try {
  const rt::cli::Flags flags("kv", "A key-value server for redis-cli on 127.0.0.1, until Ctrl-C.");
  rt::kv::Program program(rt::kv::parse_settings(flags, argc, argv));
  rt::kv::Server server(program.limits());
  program.run(server);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kv: %s\n", error.what());
  return 1;
}
