// Exercise step03/chain: Put the pieces together
//
// Task
//   Write `quote`, which finds out what it costs to have something sent. This time you use
//   combinators and write none: the result is a chain of those that you have met, in a box.
//
// Contract
//   - `shop.find(name)` gives the item's number. If it gives an error, that is the output, and the
//     shop is asked nothing more.
//   - Otherwise the output is that item's price plus its postage. Both are waited for at once.
//   - Each question is asked only once.
//   - If `patience` finishes first, at any stage, the output is the error "too slow". An answer
//     that is complete in the same poll wins.
//   - When the quote is Ready, every future that it was waiting for has been destroyed.
//   - `quote` itself polls nothing. Its future outlives the call, and so borrows only `shop`.
//
// Check
//   ./bazelw test //tests/step03:chain
//
// Help
//   step03_combinators/3-race.md#a-chain-of-your-own
//   ./bazelw run //:learn -- hint step03/chain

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
#include "tools/exercises/not_started.h"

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
  // TODO: Return a future that keeps the contract. It needs no `poll` of yours.
  rt::not_started();
}

}  // namespace rt::errand

#endif  // STEP03_COMBINATORS_CHAIN_H_
