load("@rules_cc//cc:defs.bzl", "cc_test")

# The server from inside: in virtual time, and on threads. `ci` tries the programs from outside.
cc_test(
    name = "kv_test",
    size = "small",
    srcs = ["kv_test.cc"],
    deps = [
        "//step06_coordination:kv_lib",
        "//step07_work_stealing:kv_lib",
        "//tests/kit",
        "//tests/kit:scripted_network",
        "@googletest//:gtest",
    ],
)
