// Makes a task of each client.
//
//   the server's task --> its group --> a JoinHandle ..> the client's task, on any worker
#ifndef STEP07_WORK_STEALING_KV_CLIENT_TASK_H_
#define STEP07_WORK_STEALING_KV_CLIENT_TASK_H_

#include <optional>
#include <utility>

#include "step06_coordination/kv/server.h"
#include "step06_coordination/kv/short_reads.h"
#include "step07_work_stealing/kv/batch_mutex.h"
#include "step07_work_stealing/runtime.h"

namespace rt::kv {

/// A client's future, as the whole of a task. So every poll brings the same waker.
class ClientTask {
 public:
  using Output = Server::Child::Output;

  explicit ClientTask(Server::Child client) : client_(std::move(client)) {}

  Poll<Output> poll(Context& cx) {
    if (!waker_) waker_ = BatchMutex::patient(cx.waker());
    Context patient(*waker_);
    ShortReads short_reads;  // For this poll alone: the next may be on another thread.
    return client_.poll(patient);
  }

 private:
  std::optional<Waker> waker_;
  Server::Child client_;
};

inline Server::Child run_as_task(Runtime& runtime, Server::Child client) {
  auto handle = runtime.spawn(ClientTask(std::move(client)), "client");
  co_return co_await handle;
}

/// For `Server::run`, whose group then holds only the handles. A task that outstays
/// the grace goes on until the runtime is destroyed, so the server must outlive that.
inline Server::Start as_tasks_of(Runtime& runtime) {
  return [&runtime](Server::Child client) { return run_as_task(runtime, std::move(client)); };
}

}  // namespace rt::kv

#endif  // STEP07_WORK_STEALING_KV_CLIENT_TASK_H_
