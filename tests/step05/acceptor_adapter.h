// What the acceptor's tests see of the file that they check.
#ifndef TESTS_STEP05_ACCEPTOR_ADAPTER_H_
#define TESTS_STEP05_ACCEPTOR_ADAPTER_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "step05_server/any_worker.h"
#include "step05_server/listener.h"
#include "tests/step05/compiled_once.h"

namespace rt {

namespace answer {

extern const Duration kPause;
extern const Duration kBetweenWarnings;

class AnyAcceptor {
 public:
  virtual ~AnyAcceptor() = default;
  virtual Async<> run() = 0;
  virtual Async<> drain() = 0;
  virtual std::uint64_t dealt() const = 0;
};

std::unique_ptr<AnyAcceptor> make_acceptor(TcpListener listener, const Workers& workers,
                                           const ServerConfig& config);

}  // namespace answer

RT_ONCE class Awaiter<decltype(std::declval<TcpListener&>().accept())>;

}  // namespace rt

#endif  // TESTS_STEP05_ACCEPTOR_ADAPTER_H_
