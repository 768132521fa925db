load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

cc_library(
    name = "lib",
    hdrs = glob(["*.h"]) + ["scheduler/scramble.h"],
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
        ":counted_tasks",
        ":tasks",
        "//step05_server:server",
        "//step06_coordination:kv",
        "//step07_work_stealing:kv",
    ] + glob(["tokio/*.rs"]),
    deps = [":lib"],
)

# Compiled once, for the program that is timed and the one that counts.
cc_library(
    name = "tasks_main",
    srcs = ["scheduler/tasks.cc"] + glob(["scheduler/*.h"]),
    deps = [
        "//step04_executor:lib",
        "//step07_work_stealing:lib",
        "//tools/cli",
    ],
    alwayslink = True,
)

cc_binary(
    name = "tasks",
    deps = [":tasks_main"],
)

config_setting(
    name = "optimised",
    values = {"compilation_mode": "opt"},
)

cc_binary(
    name = "counted_tasks",
    srcs = ["scheduler/counts.cc"],
    # To measure, the C++ library is linked in, or --wrap would miss the calls that it makes.
    linkopts = select({
        ":optimised": ["-l:libstdc++.a"],
        "//conditions:default": [],
    }) + ["-Wl,--wrap=pthread_" + name for name in [
        "cond_clockwait",
        "cond_wait",
        "mutex_lock",
        "mutex_trylock",
        "rwlock_rdlock",
        "rwlock_tryrdlock",
        "rwlock_trywrlock",
        "rwlock_wrlock",
    ]],
    deps = [
        ":tasks_main",
        "//trace:hook",
    ],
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
