// `--mode threads`: a new thread for every connection.
#ifndef STEP05_SERVER_THREAD_WORKER_H_
#define STEP05_SERVER_THREAD_WORKER_H_

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "step05_server/any_worker.h"
#include "step05_server/blocking_handler.h"

namespace rt {

/// Serves one connection, and returns when that is over.
using BlockingHandler = std::function<void(TcpStream, const ServerConfig&)>;

class ThreadWorker final : public AnyWorker {
 public:
  ThreadWorker(std::string name, const ServerConfig& config,
               BlockingHandler handler = blocking::handle_client)
      : AnyWorker(std::move(name), config), handler_(std::move(handler)) {}
  ~ThreadWorker() override { finish(); }

  void take(Connection connection) override {
    log_connection(connection);
    count(+1);
    try {
      std::thread(&ThreadWorker::serve, this, std::move(connection.stream)).detach();
    } catch (...) {  // The system has no thread left to give.
      log_exception(std::current_exception());
      count(-1);
    }
  }

  void finish() override {
    std::unique_lock lock(mutex_);
    none_open_.wait(lock, [this] { return open_ == 0; });
  }

  std::uint64_t polls() const override { return 0; }

 private:
  void serve(TcpStream stream) {
    try {
      handler_(std::move(stream), config_);
    } catch (...) {
      log_exception(std::current_exception());
    }
    count(-1);
  }

  void count(int change) {
    const std::lock_guard lock(mutex_);
    open_ += change;
    if (open_ == 0) none_open_.notify_all();
  }

  BlockingHandler handler_;
  std::mutex mutex_;
  std::condition_variable none_open_;
  int open_ = 0;
};

}  // namespace rt

#endif  // STEP05_SERVER_THREAD_WORKER_H_
