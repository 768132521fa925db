// Combinators in use: one errand with a failure, two waits at once and a limit.
#ifndef STEP03_COMBINATORS_CHAIN_H_
#define STEP03_COMBINATORS_CHAIN_H_

#include <expected>
#include <string>
#include <utility>

#include "step02_future/box_future.h"
#include "step02_future/ready.h"
#include "step03_combinators/and_then.h"
#include "step03_combinators/join.h"
#include "step03_combinators/map.h"
#include "step03_combinators/race.h"
#include "step03_combinators/then.h"

namespace rt::errand {

/// A number, or why there is none.
using Answer = Result<int, std::string>;

/// Somebody far away. Each call asks one question.
class Shop {
 public:
  virtual ~Shop() = default;
  virtual BoxFuture<Answer> find(std::string name) = 0;  ///< The item's number.
  virtual BoxFuture<int> price(int item) = 0;
  virtual BoxFuture<int> postage(int item) = 0;
};

/// What it costs to have `name` sent, or "too slow" if `patience` finishes
/// first. It borrows `shop`.
inline BoxFuture<Answer> quote(Shop& shop, std::string name, BoxFuture<Unit> patience) {
  // [exercise] Return a future that keeps the contract. It needs no `poll` of yours.
  const auto total = [&shop](int item) {
    return join(shop.price(item), shop.postage(item)) |
           map([](std::pair<int, int> costs) { return Answer(costs.first + costs.second); });
  };
  const auto give_up = [](Unit) { return Answer(std::unexpect, "too slow"); };
  return boxed(
      race(shop.find(std::move(name)) | and_then(total), std::move(patience) | map(give_up)));
  // [end]
}

}  // namespace rt::errand

#endif  // STEP03_COMBINATORS_CHAIN_H_
