// The key-value server with a task for each client, on several threads.
#include <cstdint>
#include <cstdio>
#include <exception>

#include "step05_server/descriptors.h"
#include "step06_coordination/kv/program.h"
#include "step07_work_stealing/kv/batch_mutex.h"
#include "step07_work_stealing/kv/client_task.h"
#include "step07_work_stealing/runtime.h"
#include "tools/cli/flags.h"

int main(int argc, char** argv) try {
  std::int64_t workers = 3;
  rt::cli::Flags flags("kv", "A key-value server for redis-cli on 127.0.0.1, until Ctrl-C.");
  flags.number("--workers", workers, 1, 1024, "The threads that serve the clients.");
  rt::kv::Program program(rt::kv::parse_settings(flags, argc, argv));
  rt::reserve_descriptors(static_cast<int>(program.limits().clients));

  rt::kv::BatchMutex mutex;
  rt::kv::Server server(program.limits(), mutex);
  // After what its tasks borrow.
  rt::Runtime runtime(static_cast<int>(workers), rt::Tuning{.gathering = true});
  program.run(server, rt::kv::as_tasks_of(runtime));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kv: %s\n", error.what());
  return 1;
}
