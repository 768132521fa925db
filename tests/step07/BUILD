load("//tools/bazel:checks.bzl", "checks")

checks(
    name = "step07",
    deps = [
        "//tests/kit:scripted_network",
        "//tests/step04:polled",
        "//tests/step05:socket_pair",
    ],
)
