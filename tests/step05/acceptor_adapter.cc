#define RT_IN_ADAPTER
#include "tests/step05/acceptor_adapter.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "step05_server/acceptor.h"

namespace rt::answer {

const Duration kPause = Acceptor::kPause;
const Duration kBetweenWarnings = Acceptor::kBetweenWarnings;

std::unique_ptr<AnyAcceptor> make_acceptor(TcpListener listener, const Workers& workers,
                                           const ServerConfig& config) {
  struct Holder final : AnyAcceptor {
    Holder(TcpListener listener, const Workers& workers, const ServerConfig& config)
        : acceptor(std::move(listener), workers, config) {}
    Async<> run() override { return acceptor.run(); }
    Async<> drain() override { return acceptor.drain(); }
    std::uint64_t dealt() const override { return acceptor.dealt(); }

    Acceptor acceptor;
  };
  return std::make_unique<Holder>(std::move(listener), workers, config);
}

}  // namespace rt::answer
