// A chain that uses nearly every combinator, with enough patience and without.
#ifndef STEP03_COMBINATORS_DEMO_ERRAND_H_
#define STEP03_COMBINATORS_DEMO_ERRAND_H_

#include <cstdio>
#include <string>

#include "step02_future/block_on.h"
#include "step03_combinators/chain.h"
#include "step03_combinators/demo/slow.h"

namespace rt::scenes {

template <class T>
BoxFuture<T> after(const std::string& name, int milliseconds, T output) {
  return boxed(slow(name, milliseconds) | map([output](const std::string&) { return output; }));
}

class TeaShop : public errand::Shop {
  BoxFuture<errand::Answer> find(std::string /*name*/) override {
    return after("find", 50, errand::Answer(1));
  }
  BoxFuture<int> price(int /*item*/) override { return after("price", 50, 30); }
  BoxFuture<int> postage(int /*item*/) override { return after("postage", 350, 5); }
};

inline void quoted() {
  TeaShop shop;
  for (const int patience : {5000, 250}) {
    const errand::Answer cost =
        block_on(errand::quote(shop, "teapot", after("patience", patience, Unit{})));
    std::printf("Output: %s\n", (cost ? std::to_string(*cost) : cost.error()).c_str());
  }
}

}  // namespace rt::scenes

#endif  // STEP03_COMBINATORS_DEMO_ERRAND_H_
