// Waits for two futures that can fail, and gives up at the first error.
//
//   Result<std::pair<Price, Postage>, Error> both = co_await try_join(price(), postage());
#ifndef STEP06_COORDINATION_TRY_JOIN_H_
#define STEP06_COORDINATION_TRY_JOIN_H_

#include <concepts>
#include <expected>
#include <utility>
#include <variant>

#include "step03_combinators/by_ref.h"
#include "step03_combinators/try_future.h"
#include "step04_executor/async.h"
#include "step06_coordination/select.h"

namespace rt {

/// Both values, or the error that comes first. An error or an exception cancels
/// the other future at once. Cancelled, it loses both, and a value already made.
template <TryFuture A, TryFuture B>
  requires std::same_as<ErrorOf<A>, ErrorOf<B>>
Async<Result<std::pair<OkOf<A>, OkOf<B>>, ErrorOf<A>>> try_join(A first, B second) {
  Child<A> a(std::move(first));
  Child<B> b(std::move(second));
  auto winner = co_await select(by_ref(a), by_ref(b));
  if (winner.index() == 0) {
    OutputOf<A>& early = std::get<0>(winner);
    if (!early) co_return std::unexpected(std::move(early.error()));
    OutputOf<B> late = co_await b;
    if (!late) co_return std::unexpected(std::move(late.error()));
    co_return std::pair(std::move(*early), std::move(*late));
  }
  OutputOf<B>& early = std::get<1>(winner);
  if (!early) co_return std::unexpected(std::move(early.error()));
  OutputOf<A> late = co_await a;
  if (!late) co_return std::unexpected(std::move(late.error()));
  co_return std::pair(std::move(*late), std::move(*early));
}

}  // namespace rt

#endif  // STEP06_COORDINATION_TRY_JOIN_H_
