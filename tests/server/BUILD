load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "server_test",
    size = "medium",
    srcs = [
        "client_tests.h",
        "output_tests.h",
        "peer.h",
        "program.h",
        "protocol_tests.h",
        "server_test.cc",
        "survival_tests.h",
    ],
    data = [
        "//step05_server",
        "//step05_server:client",
        "//step05_server:server",
    ],
    deps = [
        "//step05_server:lib",
        "//tools/process",
        "@googletest//:gtest_main",
    ],
)
