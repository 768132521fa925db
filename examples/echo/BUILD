load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "echo",
    srcs = ["echo.cc"],
    deps = ["@poll_by_poll//:rt"],
)
