#include "step03_combinators/chain.h"

#include <array>
#include <climits>
#include <string>
#include <utility>

#include "tests/kit/check.h"
#include "tests/kit/probe.h"
#include "tests/kit/script.h"

namespace rt::step03::chain_test {

using errand::Answer;

constexpr kit::Mistake kOneAfterTheOther{"two waits one after the other",
                                         "Waits that don't depend on each other can overlap."};

/// A script refuses to make its future twice, so no question is asked again.
struct Scene : errand::Shop {
  explicit Scene(int item = 7) : item(item) {
    price_of.may_be_cancelled();
    postage_of.may_be_cancelled();
    search.may_be_cancelled();
    patience.may_be_cancelled();
  }

  BoxFuture<Answer> find(std::string name) override {
    kit::expect_equal(name, wanted, "the name given to find()");
    return boxed(search.future());
  }
  BoxFuture<int> price(int number) override { return ask(price_of, number); }
  BoxFuture<int> postage(int number) override { return ask(postage_of, number); }

  BoxFuture<int> ask(const kit::Script<int>& script, int number) {
    kit::expect(found, kit::kWrongResult, "A cost was asked for, though no item has been found.");
    kit::expect_equal(number, item, "the item asked about");
    return boxed(script.future());
  }

  void find_it() {
    found = true;
    search.complete(item);
  }

  void expect_output(const std::string& expected, const char* why) {
    const Answer output = probe.expect_ready(why);
    kit::expect_equal(output ? std::to_string(*output) : "the error " + output.error(), expected,
                      "the output");
    search.expect_destroyed("the quote is Ready");
    price_of.expect_destroyed("the quote is Ready");
    postage_of.expect_destroyed("the quote is Ready");
    patience.expect_destroyed("the quote is Ready");
  }

  int item;
  bool found = false;
  std::string wanted = "a teapot with a name too long for a small string";
  kit::Script<Answer> search{"the search"};
  kit::Script<int> price_of{"the price"};
  kit::Script<int> postage_of{"the postage"};
  kit::Script<Unit> patience{"the patience"};
  kit::Probe<BoxFuture<Answer>> probe{"the quote",
                                      errand::quote(*this, wanted, boxed(patience.future()))};
};

TEST(Chain, AddsThePriceAndThePostage) {
  for (const auto& [item, price, postage] :
       {std::array{7, 30, 5}, std::array{0, 0, 0}, std::array{-1, INT_MAX - 1, 1},
        std::array{7, -6, 5}}) {
    Scene scene(item);
    scene.find_it();
    scene.price_of.complete(price);
    scene.postage_of.complete(postage);
    scene.expect_output(std::to_string(price + postage), "the shop has answered everything");
  }
}

TEST(Chain, WaitsForBothCostsAtOnce) {
  for (const bool price_first : {true, false}) {
    Scene scene;
    kit::expect(scene.search.polls() + scene.patience.polls() == 0, kit::kWrongResult,
                "quote() polled a future. It is only to put them together.");
    scene.probe.expect_pending("the shop is still searching");
    scene.find_it();
    scene.probe.expect_woken("the item has been found");
    scene.probe.expect_pending("neither cost has come");
    kit::expect(scene.price_of.polls() > 0 && scene.postage_of.polls() > 0, kOneAfterTheOther,
                "The item has been found, and only one of its costs is being waited for.");
    (price_first ? scene.price_of : scene.postage_of).complete(30);
    scene.probe.expect_pending("one cost has still to come");
    (price_first ? scene.postage_of : scene.price_of).complete(5);
    scene.probe.expect_woken("both costs have come");
    scene.expect_output("35", "both costs have come");
  }
}

TEST(Chain, PassesOnTheShopsError) {
  for (const std::string error : {"sold out", ""}) {
    Scene scene;
    scene.probe.expect_pending("the shop is still searching");
    scene.search.complete(std::unexpected(error));
    scene.expect_output("the error " + error, "the search has failed");
  }
}

TEST(Chain, GivesUpAtAnyStage) {
  for (int stage = 0; stage < 4; ++stage) {
    Scene scene;
    if (stage > 0) scene.find_it();
    if (stage == 2) scene.price_of.complete(30);
    if (stage == 3) scene.postage_of.complete(5);
    scene.probe.expect_pending("the shop has more to answer");
    scene.patience.complete(Unit{});
    scene.probe.expect_woken("the patience has run out");
    scene.expect_output("the error too slow", "the patience has run out");
  }
}

TEST(Chain, PrefersAnAnswerThatIsThere) {
  for (const bool in_stock : {true, false}) {
    Scene scene;
    scene.probe.expect_pending("the shop is still searching");
    scene.patience.complete(Unit{});
    if (in_stock) scene.find_it();
    if (!in_stock) scene.search.complete(std::unexpected("sold out"));
    scene.price_of.complete(30);
    scene.postage_of.complete(5);
    scene.expect_output(in_stock ? "35" : "the error sold out", "the shop has answered");
  }
}

TEST(Chain, KeepsToItself) {
  Scene one(1);
  Scene other(2);
  one.find_it();
  one.probe.expect_pending("neither cost has come");
  other.find_it();
  other.price_of.complete(10);
  other.probe.expect_pending("one cost has still to come");
  one.price_of.complete(30);
  one.postage_of.complete(5);
  one.expect_output("35", "both costs have come");
  other.postage_of.complete(2);
  other.expect_output("12", "both costs have come");
}

}  // namespace rt::step03::chain_test
