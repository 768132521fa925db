load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

cc_library(
    name = "lib",
    hdrs = glob(["*.h"]),
    deps = [
        "//step05_server:descriptor",
        "//tools/cli",
        "//tools/process",
    ],
)

# The peers are data: the benchmark builds them itself, where their libraries are installed.
cc_binary(
    name = "bench",
    srcs = ["main.cc"],
    data = [
        "asio/include_asio.h",
        "asio/server.cc",
        "tokio/Cargo.toml",
        "tokio/server.rs",
        "//step05_server:server",
        "//step06_coordination:kv",
    ],
    deps = [":lib"],
)

cc_test(
    name = "bench_test",
    size = "small",
    srcs = ["bench_test.cc"],
    deps = [
        ":lib",
        "@googletest//:gtest_main",
    ],
)

# Manual, because it needs Asio's headers on the system.
cc_test(
    name = "bridge_test",
    size = "small",
    srcs = [
        "asio/bridge.h",
        "asio/bridge_test.cc",
        "asio/include_asio.h",
        "asio/on_asio.h",
    ],
    tags = ["manual"],
    deps = [
        "//step04_executor:lib",
        "@googletest//:gtest_main",
    ],
)
